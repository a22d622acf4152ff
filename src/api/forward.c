/* libsonde.so passes each call on to the agent, if the process has one. */
#define API_LINKAGE __attribute__((weak, visibility("default")))
#include "channel/api.h"

#include <errno.h>
#include <stdarg.h>

int sonde_active;

__attribute__((constructor)) static void on_load(void)
{
    sonde_active = sonde_agent_is_recording && sonde_agent_is_recording();
}

#define FORWARD_DO(name, parameters, arguments) \
    void sonde_##name parameters                \
    {                                           \
        if (sonde_active && sonde_agent_##name) \
            sonde_agent_##name arguments;       \
    }
#define FORWARD_GIVE(Type, name, parameters, arguments)                               \
    Type sonde_##name parameters                                                      \
    {                                                                                 \
        return sonde_active && sonde_agent_##name ? sonde_agent_##name arguments : 0; \
    }
API_FUNCTIONS(FORWARD_DO, FORWARD_GIVE)

void sonde_messagef(int level, const char *format, ...)
{
    if (!sonde_active)
        return;
    int kept_errno = errno;
    char text[SONDE_MAX_TEXT_BYTES + 1] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format ? format : "", arguments);
    va_end(arguments);
    errno = kept_errno;
    sonde_message(level, text);
}
