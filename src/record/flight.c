#include "record/flight.h"

#include "base/units.h"
#include "record/crash_watch.h"
#include "record/retention.h"
#include "record/snapshot.h"
#include "record/snapshot_task.h"

enum {
    DEFAULT_KEPT_CRASHES = 10
};
/* Crashes that follow each other sooner than this share the next file. */
static const int64_t LONGEST_REST_NS = 5 * NS_PER_SECOND;

struct Flight {
    Pump *pump;
    CrashWatch *watch;
    Crashes crashes; /* of this round */

    /* The crashes that no file has been ordered for. */
    uint64_t waiting_count;
    Crash first;
    int64_t first_ns;

    char *stem;
    SeriesFile file;    /* the latest */
    SnapshotTask *task; /* NULL unless that is being written */
    int64_t task_crash_ns;
    int64_t rested_ns;
};

static uint32_t kept_count(const Flight *flight)
{
    uint32_t count = flight->pump->options->keep_count;
    return count ? count : DEFAULT_KEPT_CRASHES;
}

static void watch_agent(void *watch, uint32_t pid, int pidfd)
{
    crash_watch_add(watch, pid, pidfd);
}

Flight *flight_new(Pump *pump)
{
    Flight *flight = g_new(Flight, 1);
    *flight =
        (Flight){pump, crash_watch_new(), .stem = series_stem(pump->output->path, SERIES_CRASH),
                 .file.run = pump->output->run};
    /* The ring of a run that ended well is gone, so its name may have come round again. */
    SeriesFiles earlier = series_list(flight->stem);
    if (earlier.count)
        flight->file.run = MAX(flight->file.run, vec_last(&earlier)->run + 1);
    vec_clear(&earlier);
    if (!crash_watch_is_reliable())
        journal_warn(&pump->session.journal, SUBJECT_ALL,
                     "before Linux 6.15, --last can miss the crash of a process that is not the "
                     "command itself");
    return flight;
}

void flight_watch_agents(Flight *flight, AgentSocket *listener)
{
    agent_socket_pass_pidfds(listener, watch_agent, flight->watch);
}

/* After an attempt to write the latest file. */
static void delete_old_crashes(Flight *flight)
{
    g_autofree char *path = series_path(flight->stem, flight->file);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        flight->file.number--;
        return;
    }
    SeriesFile old = flight->file;
    old.number -= kept_count(flight);
    if (flight->file.number > kept_count(flight))
        retention_delete(flight->stem, old);
    if (flight->file.number == 1)
        retention_prune(flight->stem, flight->file.run, kept_count(flight));
}

static void end_task(Flight *flight)
{
    if (!flight->task)
        return;
    g_clear_pointer(&flight->task, snapshot_task_free);
    delete_old_crashes(flight);
}

void flight_free(Flight *flight)
{
    end_task(flight);
    crash_watch_free(flight->watch);
    vec_clear(&flight->crashes);
    g_free(flight->stem);
    g_free(flight);
}

void flight_see_reaped(Flight *flight, const Supervisor *supervisor)
{
    vec_each (child, &supervisor->reaped)
        crash_watch_see_status(flight->watch, child->pid, child->wait_status, &flight->crashes);
}

static char *describe(Crash crash)
{
    return g_strdup_printf("process %u was killed by SIG%s", crash.pid, sigabbrev_np(crash.signal));
}

static void note_crashes(Flight *flight)
{
    Journal *journal = &flight->pump->session.journal;
    vec_each (crash, &flight->crashes) {
        g_autofree char *text = describe(*crash);
        journal_write(journal, TRACE_MARK, .mark = {journal->time.horizon_ns, MARK_TEXT, text});
        if (!flight->waiting_count++) {
            flight->first = *crash;
            flight->first_ns = journal->time.horizon_ns;
        }
    }
    flight->crashes.count = 0;
}

static char *describe_waiting(const Flight *flight)
{
    g_autofree char *first = describe(flight->first);
    return flight->waiting_count == 1
               ? g_steal_pointer(&first)
               : g_strdup_printf("%s, and %s more crashed", first,
                                 units_count((int64_t)flight->waiting_count - 1).text);
}

static void begin_task(Flight *flight)
{
    Pump *pump = flight->pump;
    g_autofree char *news = describe_waiting(flight);
    flight->file.number++;
    g_autofree char *path = series_path(flight->stem, flight->file);
    flight->task = snapshot_task_new(pump, path, news, pump->options->tell);
    flight->task_crash_ns = flight->first_ns;
    flight->waiting_count = 0;
    flight->rested_ns =
        pump->session.journal.time.horizon_ns + MIN(pump->options->last_ns / 4, LONGEST_REST_NS);
}

static void run_task(Flight *flight)
{
    if (!flight->task)
        return;
    snapshot_task_run(flight->task);
    if (snapshot_task_is_done(flight->task))
        end_task(flight);
}

void flight_run(Flight *flight)
{
    Pump *pump = flight->pump;
    /* A crash waits for one more round, which brings the last events of its process. */
    bool was_waiting = flight->waiting_count;
    crash_watch_poll(flight->watch, &pump->session.tasks, &flight->crashes);
    note_crashes(flight);
    run_task(flight);
    bool is_due = was_waiting && pump->session.journal.time.horizon_ns >= flight->rested_ns;
    if (flight->task || !is_due || pump->is_finishing)
        return;
    begin_task(flight);
    run_task(flight);
}

int64_t flight_wanted_since_ns(const Flight *flight)
{
    int64_t until_ns = flight->task            ? flight->task_crash_ns
                       : flight->waiting_count ? flight->first_ns
                                               : flight->pump->session.journal.time.horizon_ns;
    return until_ns - flight->pump->options->last_ns;
}

static bool join(const Pump *pump, const char *path, GError **error)
{
    const Output *output = pump->output;
    uint64_t end = trace_writer_size(pump->session.journal.writer);
    Snapshot all = {output->files.items[0].start, end, end, .is_final = true};
    g_auto(TraceParts) parts = {0};
    return output_open_parts(output, all.start_bytes, &parts, error) &&
           snapshot_save(&all, &parts, path, error);
}

/* The next run sets the output aside, so a crash at the very end gets a file of its own too. */
static void write_last_crash(Flight *flight)
{
    flight->file.number++;
    g_autofree char *path = series_path(flight->stem, flight->file);
    g_autofree char *news = describe_waiting(flight);
    g_autoptr(GError) failure = NULL;
    g_autofree char *message = join(flight->pump, path, &failure)
                                   ? g_strdup_printf("%s; wrote a snapshot to %s", news, path)
                                   : g_strdup_printf("%s; %s", news, failure->message);
    flight->pump->options->tell(message);
    delete_old_crashes(flight);
}

void flight_land(Flight *flight, bool is_complete)
{
    const Output *output = flight->pump->output;
    end_task(flight);
    if (is_complete && flight->waiting_count)
        write_last_crash(flight);
    g_autoptr(GError) failure = NULL;
    if (is_complete && join(flight->pump, output->path, &failure)) {
        vec_each (file, &output->files)
            g_ptr_array_add(
                flight->pump->options->spent_paths,
                series_path(output->stem, (SeriesFile){output->run, file->number, false}));
        return;
    }
    g_autofree char *glob = series_glob(output->stem, output->run);
    g_autofree char *message =
        g_strdup_printf("%s%sthe latest stretch stays in %s", failure ? failure->message : "",
                        failure ? "; " : "", glob);
    flight->pump->options->tell(message);
}
