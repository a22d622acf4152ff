#include "base/error.h"
#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/streams.h"

#include <unistd.h>

/* The last two are a shell's. */
static int exit_status(const GError *error)
{
    switch (error->domain == SONDE_ERROR ? error->code : SONDE_ERROR_FAILED) {
    case SONDE_ERROR_USAGE:
        return 2;
    case SONDE_ERROR_NOT_EXECUTABLE:
        return 126;
    case SONDE_ERROR_NOT_FOUND:
        return 127;
    default:
        return 1;
    }
}

/* GLib's fatal errors, and ours, are for want of memory or of threads. That is no bug to dump core
 * for. */
static void give_up(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                    const char *message, void *context G_GNUC_UNUSED)
{
    fprintf(stderr, "sonde: out of memory (%s)\n", message);
    _exit(1);
}

static bool run(const Invocation *invocation, int *status, GError **error)
{
    if (invocation->settings.help)
        help_write(invocation->verb, stdout);
    else if (invocation->settings.version)
        puts("sonde " SONDE_VERSION);
    else
        return invocation->verb->run(invocation, status, error);
    return streams_close_output(stdout, NULL, error);
}

/* The first two are not for users: the completion scripts call one, and the build the other. */
static bool dispatch(char **arguments, Invocation *invocation, int *status, GError **error)
{
    if (g_str_equal(arguments[0], "__complete")) {
        complete_write(arguments + 1, stdout);
        return streams_close_output(stdout, NULL, error);
    }
    if (g_str_equal(arguments[0], "__manual") && arguments[1])
        return manual_write(arguments[1], error);
    return arguments_parse(arguments, invocation, error) && run(invocation, status, error);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        help_write(NULL, stderr);
        return 2;
    }

    g_log_set_handler(NULL, G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, give_up, NULL);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, give_up, NULL);
    g_auto(Invocation) invocation = {0};
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (dispatch(argv + 1, &invocation, &status, &error))
        return status;

    streams_tell(error->message);
    if (g_error_matches(error, SONDE_ERROR, SONDE_ERROR_USAGE))
        fprintf(stderr, "See `sonde %s%s--help`.\n", invocation.verb ? invocation.verb->name : "",
                invocation.verb ? " " : "");
    return exit_status(error);
}
