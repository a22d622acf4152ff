/* Sonde's GError domain. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SONDE_ERROR (sonde_error_quark())
GQuark sonde_error_quark(void);

typedef enum {
    SONDE_ERROR_FAILED,
    SONDE_ERROR_USAGE,          /* the command line is wrong */
    SONDE_ERROR_NOT_FOUND,      /* the program to record does not exist */
    SONDE_ERROR_NOT_EXECUTABLE, /* it exists, and cannot be run */
} SondeError;

/* Each sets `error` and returns false, so that a failing function can return the call. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_set_usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends the text of errno to the message, and keeps errno. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
