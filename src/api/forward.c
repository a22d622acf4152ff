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

static SondeZone begin_nothing(SondeSite *site)
{
    (void)site;
    return 0;
}

static void end_nothing(SondeZone zone)
{
    (void)zone;
}

/* The loader binds the program's calls of these two straight to the agent, which spares a jump. */
__attribute__((used)) static __typeof__(sonde_zone_begin) *choose_begin(void)
{
    return sonde_agent_zone_begin ? sonde_agent_zone_begin : begin_nothing;
}

__attribute__((used)) static __typeof__(sonde_zone_end) *choose_end(void)
{
    return sonde_agent_zone_end ? sonde_agent_zone_end : end_nothing;
}

SondeZone sonde_zone_begin(SondeSite *site) __attribute__((ifunc("choose_begin")));
void sonde_zone_end(SondeZone zone) __attribute__((ifunc("choose_end")));

void sonde_messagef(int level, const char *format, ...)
{
    if (!sonde_active)
        return;
    int kept_errno = errno;
    char text[SONDE_MAX_TEXT_BYTES + 1] = "";
    va_list arguments;
    va_start(arguments, format);
    if (format)
        vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    errno = kept_errno;
    sonde_message(level, text);
}
