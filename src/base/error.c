#include "base/error.h"

#include <errno.h>

G_DEFINE_QUARK(sonde_error, sonde_error)

bool error_set(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(SONDE_ERROR, SONDE_ERROR_FAILED, format, args));
    va_end(args);
    return false;
}

bool error_set_usage(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(SONDE_ERROR, SONDE_ERROR_USAGE, format, args));
    va_end(args);
    return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list args;
    va_start(args, format);
    g_autofree char *context = g_strdup_vprintf(format, args);
    va_end(args);
    error_set(error, "%s: %s", context, g_strerror(cause));
    errno = cause;
    return false;
}
