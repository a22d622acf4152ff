#include "record/memory_limit.h"

#include "record/procfs.h"
#include "record/snapshot_order.h"
#include "record/worker.h"

#include <unistd.h>

enum {
    CHECK_INTERVAL_MS = 10,
    /* The largest process is read in every check, and the others take turns. */
    TURNS_IN_CHECK = 32,
    READS_IN_CHECK = 4,
    LEDGER_PATIENCE_NS = 200 * NS_PER_MS,
    /* Names that take longer come with a second copy, which replaces the first. */
    DRAFT_AFTER_NS = 500 * NS_PER_MS,
};

typedef struct {
    uint32_t pid;
    int64_t cpu_ns; /* at its previous turn */
} Turn;

/* The worker's while `is_copying`. */
typedef struct {
    Snapshot snapshot;
    int trace_fd;
    char *path;
    GError *failure;
} Copy;

typedef enum {
    COPIED_NOTHING,
    COPIED_DRAFT,
    COPIED_ALL
} Progress;

struct MemoryLimit {
    Pump *pump;
    const RecordOptions *options;

    int64_t due_ns;
    VEC(Turn) turns;    /* those that are left of this pass */
    GHashTable *cpu_ns; /* by pid, as of each turn of this pass */
    uint32_t largest_pid;

    char *news; /* NULL until the limit is passed */
    SnapshotOrder order;
    Progress progress;
    Worker *worker;
    Copy copy;
    bool is_copying;
    bool has_told;
};

static void run_copy(void *job)
{
    Copy *copy = job;
    snapshot_save(&copy->snapshot, copy->trace_fd, copy->path, &copy->failure);
}

static char *name_after(const char *trace_path)
{
    size_t length = strlen(trace_path);
    if (g_str_has_suffix(trace_path, ".sonde"))
        length -= strlen(".sonde");
    return g_strdup_printf("%.*s.limit.sonde", (int)length, trace_path);
}

MemoryLimit *memory_limit_new(Pump *pump, const RecordOptions *options, GError **error)
{
    g_autofree char *path = name_after(pump->output->path);
    int trace_fd = output_open_reader(pump->output, error);
    if (trace_fd < 0 || !snapshot_check_path(path, error)) {
        if (trace_fd >= 0)
            close(trace_fd);
        g_prefix_error(error, "--memory-limit: ");
        return NULL;
    }
    MemoryLimit *limit = g_new(MemoryLimit, 1);
    *limit = (MemoryLimit){.pump = pump,
                           .options = options,
                           .cpu_ns = g_hash_table_new(NULL, NULL),
                           .worker = worker_new(run_copy),
                           .copy = {.trace_fd = trace_fd, .path = g_steal_pointer(&path)}};
    return limit;
}

static void take_back_copy(MemoryLimit *limit, int64_t patience_ns)
{
    if (!limit->is_copying || !worker_take_back(limit->worker, patience_ns))
        return;
    limit->is_copying = false;
    g_autoptr(GError) failure = g_steal_pointer(&limit->copy.failure);
    g_autofree char *message =
        failure ? g_strdup_printf("%s; %s", limit->news, failure->message)
                : g_strdup_printf("%s; wrote a snapshot to %s", limit->news, limit->copy.path);
    if (failure || !limit->has_told)
        limit->options->tell(message);
    limit->has_told = !failure;
}

void memory_limit_free(MemoryLimit *limit)
{
    take_back_copy(limit, WORKER_FOREVER);
    worker_free(limit->worker);
    close(limit->copy.trace_fd);
    g_free(limit->copy.path);
    g_free(limit->news);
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
    if (limit->news || rss_bytes <= (uint64_t)limit_bytes)
        return;
    Session *session = &limit->pump->session;
    limit->news =
        g_strdup_printf("the RSS of process %u%s reached %s, past the memory limit of %s", pid,
                        doubt, units_size((int64_t)rss_bytes).text, units_size(limit_bytes).text);
    journal_warn(&session->journal, SUBJECT_ALL, "%s", limit->news);
    ticker_tick(&session->ticker, TICK_REQUEST, session->journal.time.horizon_ns);
    limit->order = snapshot_order_place(limit->pump, limit->copy.path, LEDGER_PATIENCE_NS);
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

static Progress what_to_copy(const MemoryLimit *limit)
{
    const SnapshotOrder *order = &limit->order;
    int64_t age_ns = limit->pump->session.journal.time.horizon_ns - order->snapshot.time_ns;
    if (order->stage == ORDER_READY)
        return COPIED_ALL;
    return order->stage == ORDER_AWAITS_NAMES && age_ns >= DRAFT_AFTER_NS ? COPIED_DRAFT
                                                                          : COPIED_NOTHING;
}

bool memory_limit_run(MemoryLimit *limit, const Supervisor *supervisor, GError **error)
{
    if (!limit->news)
        check(limit, supervisor);
    if (!limit->news)
        return true;
    if (limit->order.stage != ORDER_READY &&
        !snapshot_order_advance(&limit->order, limit->pump, error))
        return false;

    take_back_copy(limit, limit->pump->is_finishing ? WORKER_FOREVER : 0);
    Progress wanted = what_to_copy(limit);
    if (!limit->is_copying && wanted > limit->progress) {
        limit->progress = wanted;
        limit->copy.snapshot = limit->order.snapshot;
        limit->is_copying = true;
        worker_give(limit->worker, &limit->copy);
    }
    return true;
}
