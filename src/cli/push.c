#include "cli/push.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "channel/stamp.h"
#include "cli/streams.h"
#include "live/intervals.h"
#include "record/self.h"
#include "record/sidecar.h"
#include "report/print.h"
#include "server/push_request.h"
#include "server/push_spool.h"

#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

static const int64_t DEFAULT_INTERVAL_NS = 15 * NS_PER_SECOND;

enum {
    READ_EVERY_MS = 1000,
    PATIENCE_SECONDS = 3, /* at the end, before the sidecar's own grace */
};

/* In memory that the recorder shares with every pusher that is started. */
typedef struct {
    PushLedger ledger;
    atomic_bool has_read_all;
    sem_t done;
} Shared;

struct Push {
    PushClient *client;
    PushSeries *series;
    int64_t interval_ns;
    int64_t unix_lead_ns; /* as the recording began */
    bool is_quiet;
    void (*tell)(const char *message);
    int stderr_fd;
    Shared *shared;
    Sidecar *sidecar;
    PushSpool *spool; /* only in the pusher */
};

static void send_profile(void *context, Subject subject, int64_t to_ns, Profile *profile)
{
    const Push *push = context;
    /* The machine may have slept, or had its clock set, and the server checks the time. */
    int64_t step_ns = stamp_unix_lead_ns() - push->unix_lead_ns;
    profile->start_unix_ns += ABS(step_ns) > NS_PER_SECOND ? step_ns : 0;

    uint32_t turn = subject == SUBJECT_CPU ? 0 : subject == SUBJECT_HEAP ? 1 : 2;
    g_autoptr(GPtrArray) bodies = push_request_bodies(push->series, subject, profile);
    for (guint i = 0; i < bodies->len; i++)
        push_spool_add(push->spool, (PushPlace){to_ns, turn << 24 | i}, profile->start_unix_ns,
                       bodies->pdata[i]);
    if (push_series_has_left_out(push->series))
        push_spool_tell(push->spool, PUSH_TROUBLE_LABELS,
                        "some samples are sent without labels of the program's: the server would "
                        "refuse those, or there are over %d sets of them",
                        PUSH_MOST_LABEL_SETS);
}

static bool becomes_readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, timeout_ms) > 0;
}

static void follow(Push *push, SidecarLinks links)
{
    g_autoptr(TraceFeed) feed = trace_feed_follow(links.trace);
    g_autoptr(Intervals) intervals = intervals_new(feed, push->interval_ns, send_profile, push);
    g_autoptr(GError) error = NULL;
    for (bool has_ended = false; !has_ended && !error;) {
        has_ended = becomes_readable(links.ended_fd, READ_EVERY_MS);
        if (has_ended)
            trace_feed_end(feed);
        while (intervals_read(intervals, &error) == INTERVALS_GAP)
            push_spool_tell(push->spool, PUSH_TROUBLE_GAP,
                            "a stretch of the trace was not written, or was deleted unread, and is "
                            "missing from the profiles");
    }
    if (error)
        push_spool_tell(push->spool, PUSH_TROUBLE_TRACE,
                        "%s; no more profiles are made, but the recording goes on", error->message);
}

static PushAnswer post(void *client, const char *json)
{
    return push_client_post(client, json);
}

/* It is killed if it takes too long. */
static void run_pusher(void *context, SidecarLinks links)
{
    Push *push = context;
    dup2(push->stderr_fd, STDERR_FILENO);
    push->spool = push_spool_start((PushOutlet){post, push->client, streams_tell_unless_stuck},
                                   &push->shared->ledger);
    follow(push, links);
    push->shared->has_read_all = true;
    push_spool_drain(push->spool);
    sem_post(&push->shared->done);
    becomes_readable(links.quit_fd, -1);
}

static char *default_service(const RecordOptions *options)
{
    if (!options->attach_pid)
        return text_printable(text_basename(options->command[0]));
    g_autofree char *path = g_strdup_printf("/proc/%u/comm", options->attach_pid);
    g_autofree char *name = NULL;
    return text_printable(g_file_get_contents(path, &name, NULL, NULL) ? g_strchomp(name) : "?");
}

static bool check_unused(const Settings *settings, GError **error)
{
    const PushOptions *push = &settings->push;
    const SourceOptions *source = &settings->source;
    const char *given = push->service        ? "--service"
                        : push->labels.count ? "--label"
                        : push->interval_ns  ? "--push-interval"
                        : source->tls_cert   ? "--tls-cert"
                        : source->tls_key    ? "--tls-key"
                        : source->tls_ca     ? "--tls-ca"
                                             : NULL;
    return !given || error_set_usage(error, "%s needs --push", given);
}

static bool prepare(Push *push, const Settings *settings, const RecordOptions *options,
                    GError **error)
{
    const PushOptions *wanted = &settings->push;
    const SourceOptions *source = &settings->source;
    if (!options->frequency_hz && !options->records_waits &&
        (options->heap_mode == HEAP_MODE_OFF || options->attach_pid))
        return error_set_usage(error, "--push has nothing to send without the CPU, heap or waits");
    g_autofree char *service =
        wanted->service ? g_strdup(wanted->service) : default_service(options);
    push->series = push_series_new(service, wanted->labels.items, wanted->labels.count, error);
    if (!push->series)
        return false;
    self_plug_closed_streams();
    push->client = push_client_new(
        &(PushTarget){wanted->url, source->tls_cert, source->tls_key, source->tls_ca}, error);
    if (!push->client)
        return false;

    void *memory =
        mmap(NULL, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_set_errno(error, "cannot map memory");
    push->shared = memory;
    sem_init(&push->shared->done, true, 0);
    push->stderr_fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    push->sidecar =
        sidecar_new((SidecarTask){run_pusher, push, push->stderr_fd, push->tell}, error);
    close(push->stderr_fd);
    return push->sidecar;
}

bool push_open(Push **push, const Settings *settings, RecordOptions *options, GError **error)
{
    if (!settings->push.url)
        return check_unused(settings, error);
    *push = g_new(Push, 1);
    **push = (Push){
        .interval_ns =
            settings->push.interval_ns ? settings->push.interval_ns : DEFAULT_INTERVAL_NS,
        .unix_lead_ns = stamp_unix_lead_ns(),
        .is_quiet = settings->quiet,
        .tell = options->tell,
    };
    if (!prepare(*push, settings, options, error))
        return false;
    record_add_listener(options, sidecar_listener((*push)->sidecar));
    return true;
}

static void tell_fates(const Push *push, int restart_count)
{
    const PushLedger *ledger = &push->shared->ledger;
    const struct {
        int64_t count;
        const char *text;
    } losses[] = {
        {ledger->counts[PUSH_FATE_REFUSED], "refused"},
        {ledger->counts[PUSH_FATE_TOO_OLD], "too old"},
        {ledger->counts[PUSH_FATE_NO_ROOM], "dropped for want of room"},
        {ledger->waiting_count, "still unsent at the end"},
    };
    g_autoptr(GString) troubles = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++) {
        if (losses[i].count)
            g_string_append_printf(troubles, "; %s %s", units_count(losses[i].count).text,
                                   losses[i].text);
    }
    if (!push->shared->has_read_all)
        g_string_append(troubles, "; the end of the trace was not read in time");
    if (restart_count)
        g_string_append_printf(troubles, "; the pusher died %s, and was started again",
                               print_plural(restart_count, "time").text);
    g_autofree char *message = g_strdup_printf(
        "pushed %s%s", print_plural(ledger->counts[PUSH_FATE_SENT], "profile").text, troubles->str);
    if (troubles->len || !push->is_quiet)
        push->tell(message);
}

void push_close(Push *push, bool has_run)
{
    if (!push)
        return;
    if (has_run) {
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += PATIENCE_SECONDS;
        TEMP_FAILURE_RETRY(sem_clockwait(&push->shared->done, CLOCK_MONOTONIC, &deadline));
    }
    int restart_count = push->sidecar ? sidecar_finish(push->sidecar) : 0;
    if (has_run)
        tell_fates(push, restart_count);

    if (push->shared)
        munmap(push->shared, sizeof(Shared));
    g_clear_pointer(&push->client, push_client_free);
    g_clear_pointer(&push->series, push_series_free);
    g_free(push);
}
