#include "record/memory_limit.h"

#include "record/procfs.h"
#include "record/snapshot.h"
#include "record/snapshot_task.h"

enum {
    CHECK_INTERVAL_MS = 10,
    /* The largest process is read in every check, and the others take turns. */
    TURNS_IN_CHECK = 32,
    READS_IN_CHECK = 4,
};

typedef struct {
    uint32_t pid;
    int64_t cpu_ns; /* at its previous turn */
} Turn;

struct MemoryLimit {
    Pump *pump;
    const RecordOptions *options;

    int64_t due_ns;
    VEC(Turn) turns;    /* those that are left of this pass */
    GHashTable *cpu_ns; /* by pid, as of each turn of this pass */
    uint32_t largest_pid;

    char *path;
    SnapshotTask *task; /* NULL until the limit is passed */
};

MemoryLimit *memory_limit_new(Pump *pump, const RecordOptions *options, GError **error)
{
    g_autofree char *path = series_stem(pump->output->path, ".limit.sonde");
    if (!output_check_readable(pump->output, error) || !snapshot_check_path(path, error)) {
        g_prefix_error(error, "--memory-limit: ");
        return NULL;
    }
    MemoryLimit *limit = g_new(MemoryLimit, 1);
    *limit = (MemoryLimit){.pump = pump,
                           .options = options,
                           .cpu_ns = g_hash_table_new(NULL, NULL),
                           .path = g_steal_pointer(&path)};
    return limit;
}

void memory_limit_free(MemoryLimit *limit)
{
    g_clear_pointer(&limit->task, snapshot_task_free);
    g_free(limit->path);
    vec_clear(&limit->turns);
    g_hash_table_unref(limit->cpu_ns);
    g_free(limit);
}

static uint64_t rss_of(const Tasks *tasks, uint32_t pid)
{
    return tasks_find_process(tasks, pid) ? procfs_rss_bytes(pid) : 0;
}

static void begin_pass(MemoryLimit *limit)
{
    tasks_each (Process, process, limit->pump->session.tasks.processes) {
        void *cpu_ns = g_hash_table_lookup(limit->cpu_ns, GUINT_TO_POINTER(process->pid));
        vec_push(&limit->turns, (Turn){process->pid, (int64_t)GPOINTER_TO_SIZE(cpu_ns)});
    }
    g_hash_table_remove_all(limit->cpu_ns);
}

/* A process grows by running, and its clock is much cheaper to read than its RSS. */
static bool has_run(MemoryLimit *limit, Turn turn)
{
    int64_t cpu_ns;
    if (!procfs_cpu_time(turn.pid, &cpu_ns))
        return false;
    g_hash_table_insert(limit->cpu_ns, GUINT_TO_POINTER(turn.pid), GSIZE_TO_POINTER(cpu_ns));
    return cpu_ns != turn.cpu_ns;
}

/* Returns the RSS of `largest_pid`. */
static uint64_t find_largest(MemoryLimit *limit)
{
    const Tasks *tasks = &limit->pump->session.tasks;
    if (!limit->turns.count)
        begin_pass(limit);
    uint64_t largest_bytes = rss_of(tasks, limit->largest_pid);
    for (int i = 0, reads = 0; i < TURNS_IN_CHECK && reads < READS_IN_CHECK && limit->turns.count;
         i++) {
        Turn turn = limit->turns.items[--limit->turns.count];
        if (turn.pid == limit->largest_pid || !has_run(limit, turn))
            continue;
        reads++;
        uint64_t rss_bytes = rss_of(tasks, turn.pid);
        if (rss_bytes > largest_bytes) {
            largest_bytes = rss_bytes;
            limit->largest_pid = turn.pid;
        }
    }
    return largest_bytes;
}

static void judge(MemoryLimit *limit, uint32_t pid, const char *doubt, uint64_t rss_bytes)
{
    int64_t limit_bytes = limit->options->memory_limit_bytes;
    if (limit->task || rss_bytes <= (uint64_t)limit_bytes)
        return;
    Session *session = &limit->pump->session;
    g_autofree char *news =
        g_strdup_printf("the RSS of process %u%s reached %s, past the memory limit of %s", pid,
                        doubt, units_size((int64_t)rss_bytes).text, units_size(limit_bytes).text);
    journal_warn(&session->journal, SUBJECT_ALL, "%s", news);
    ticker_tick(&session->ticker, TICK_REQUEST, session->journal.time.horizon_ns);
    limit->task = snapshot_task_new(limit->pump, limit->path, news, limit->options->tell);
}

static void check(MemoryLimit *limit, const Supervisor *supervisor)
{
    Pump *pump = limit->pump;
    int64_t now_ns = pump->session.journal.time.horizon_ns;
    if (now_ns >= limit->due_ns) {
        limit->due_ns = now_ns + CHECK_INTERVAL_MS * NS_PER_MS;
        uint64_t rss_bytes = find_largest(limit);
        judge(limit, limit->largest_pid, "", rss_bytes);
    }
    /* A process may have passed the limit and died between two checks. */
    judge(limit, supervisor->peak_pid, " or of a child of it", supervisor->peak_rss_bytes);

    /* A round costs something for every process, so a crowd gets no rounds for our sake. */
    if (g_hash_table_size(pump->session.tasks.processes) <= TURNS_IN_CHECK)
        pump->pause_ms = MIN(pump->pause_ms, CHECK_INTERVAL_MS);
}

void memory_limit_run(MemoryLimit *limit, const Supervisor *supervisor)
{
    if (!limit->task)
        check(limit, supervisor);
    if (limit->task)
        snapshot_task_run(limit->task);
}
