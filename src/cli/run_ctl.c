#include "cli/verbs.h"

#include "base/error.h"
#include "base/units.h"
#include "cli/streams.h"
#include "live/stats.h"
#include "record/control_client.h"
#include "report/json.h"

#include <inttypes.h>
#include <signal.h>

const char *const CTL_REQUESTS[CONTROL_ACTION_COUNT] = {
    [CONTROL_STATS] = "stats", [CONTROL_SNAPSHOT] = "snapshot", [CONTROL_MARK] = "mark",
    [CONTROL_PAUSE] = "pause", [CONTROL_RESUME] = "resume",
};

static bool parse_pid(const char *text, uint32_t *pid, GError **error)
{
    guint64 number = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &number, NULL);
    *pid = (uint32_t)number;
    return is_valid || error_set_usage(error, "'%s' is not a process id", text);
}

static bool parse_action(const char *text, ControlAction *action, GError **error)
{
    for (*action = 0; *action < CONTROL_ACTION_COUNT; ++*action) {
        if (g_strcmp0(text, CTL_REQUESTS[*action]) == 0)
            return true;
    }
    return error_set_usage(error, "'%s' is not stats, snapshot, mark, pause or resume", text);
}

static bool check_words(ControlAction action, char **words, const char *text, GError **error)
{
    if (action == CONTROL_MARK && strlen(text) > CONTROL_MAX_MARK_BYTES)
        return error_set_usage(error, "a mark can have at most %d bytes", CONTROL_MAX_MARK_BYTES);
    if (action == CONTROL_MARK)
        return *text || error_set_usage(error, "mark needs a text");
    if (action == CONTROL_SNAPSHOT && (!*text || g_str_equal(words[0], "-")))
        return error_set_usage(error, "snapshot needs a file to write");
    const char *extra = words[action == CONTROL_SNAPSHOT];
    if (extra)
        return error_set_usage(error, "'%s' is one argument too many for ctl", extra);
    return action != CONTROL_SNAPSHOT || snapshot_check_path(text, error);
}

static bool present(const Settings *settings, ControlAction action, const char *text,
                    const ControlAnswer *answer, GError **error)
{
    const ControlReply *reply = &answer->reply;
    if (action == CONTROL_STATS)
        return stats_print_latest(&answer->parts, reply->snapshot.names_end_bytes,
                                  (StatsStyle){settings->stats_options, settings->report.json},
                                  stdout, error);
    if (action == CONTROL_SNAPSHOT && !snapshot_save(&reply->snapshot, &answer->parts, text, error))
        return false;

    if (settings->report.json) {
        json_t *root = json_object();
        json_put_integer(root, "time_ns", reply->time_ns);
        json_write(root, stdout);
    } else if (action == CONTROL_MARK) {
        printf("%" PRId64 ".%09" PRId64 "s\n", reply->time_ns / NS_PER_SECOND,
               reply->time_ns % NS_PER_SECOND);
    }
    return true;
}

static bool run_ctl(const Invocation *invocation, G_GNUC_UNUSED int *status, GError **error)
{
    char **operands = (char **)invocation->operands->pdata;
    g_autofree char *text = g_strjoinv(" ", operands + 2);
    uint32_t pid;
    ControlAction action;
    if (!parse_pid(operands[0], &pid, error) || !parse_action(operands[1], &action, error) ||
        !check_words(action, operands + 2, text, error))
        return false;
    if (invocation->settings.stats_options && action != CONTROL_STATS)
        return error_set_usage(error, "%s does not take --stats-opts", operands[1]);

    signal(SIGXFSZ, SIG_IGN); /* so that a snapshot that is too large is removed */
    g_auto(ControlAnswer) answer = {0};
    return control_ask(pid, action, text, &answer, error) &&
           present(&invocation->settings, action, text, &answer, error) &&
           streams_close_output(stdout, NULL, error);
}

const Verb VERB_CTL = {
    .name = "ctl",
    .purpose = "talk to a recording that is in progress",
    .details = "PID is a recorded process or the recorder, and must be yours unless you are root.\n"
               "  stats          print one record of statistics\n"
               "  snapshot FILE  write the recording so far, as a trace of its own\n"
               "  mark TEXT      note this moment in the trace, and print its time\n"
               "  pause, resume  stop and restart CPU samples, waits and new heap blocks",
    .examples = "  sonde ctl 1234 snapshot now.sonde\n"
                "  sonde ctl 1234 mark cache is warm\n"
                "  sonde ctl 1234 stats --json\n",
    .operands = OPERANDS_CONTROL,
    .options = OPTIONS_JSON | OPTIONS_STATS,
    .run = run_ctl,
};
