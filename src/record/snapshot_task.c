#include "record/snapshot_task.h"

#include "base/error.h"
#include "record/snapshot_order.h"
#include "record/worker.h"

enum {
    LEDGER_PATIENCE_NS = 200 * NS_PER_MS,
    /* Names that take longer come with a second copy, which replaces the first. */
    DRAFT_AFTER_NS = 500 * NS_PER_MS,
};

/* The worker's while `is_copying`. */
typedef struct {
    Snapshot snapshot;
    TraceParts parts;
    char *path;
    GError *failure;
} Copy;

typedef enum {
    COPIED_NOTHING,
    COPIED_DRAFT,
    COPIED_ALL
} Progress;

struct SnapshotTask {
    Pump *pump;
    void (*tell)(const char *message);
    char *news;
    SnapshotOrder order;
    Progress progress;
    Worker *worker;
    Copy copy;
    bool is_copying;
    bool has_written;
};

static void run_copy(void *job)
{
    Copy *copy = job;
    snapshot_save(&copy->snapshot, &copy->parts, copy->path, &copy->failure);
}

SnapshotTask *snapshot_task_new(Pump *pump, const char *path, const char *news,
                                void (*tell)(const char *message))
{
    SnapshotTask *task = g_new(SnapshotTask, 1);
    *task = (SnapshotTask){pump, tell, g_strdup(news), .worker = worker_new(run_copy),
                           .copy.path = g_strdup(path)};
    task->order = snapshot_order_place(pump, task->copy.path, LEDGER_PATIENCE_NS);
    return task;
}

static void tell_outcome(SnapshotTask *task, const GError *failure)
{
    g_autofree char *message =
        failure ? g_strdup_printf("%s; %s", task->news, failure->message)
                : g_strdup_printf("%s; wrote a snapshot to %s", task->news, task->copy.path);
    if (failure || !task->has_written)
        task->tell(message);
    task->has_written |= !failure;
}

static void take_back_copy(SnapshotTask *task, int64_t patience_ns)
{
    if (!task->is_copying || !worker_take_back(task->worker, patience_ns))
        return;
    task->is_copying = false;
    g_autoptr(GError) failure = g_steal_pointer(&task->copy.failure);
    tell_outcome(task, failure);
    if (task->progress == COPIED_ALL)
        trace_parts_clear(&task->copy.parts);
}

void snapshot_task_free(SnapshotTask *task)
{
    take_back_copy(task, WORKER_FOREVER);
    worker_free(task->worker);
    trace_parts_clear(&task->copy.parts);
    g_free(task->copy.path);
    g_free(task->news);
    g_free(task);
}

static Progress what_to_copy(const SnapshotTask *task)
{
    const SnapshotOrder *order = &task->order;
    int64_t age_ns = task->pump->session.journal.time.horizon_ns - order->snapshot.time_ns;
    if (order->stage >= ORDER_READY)
        return COPIED_ALL;
    return order->stage == ORDER_AWAITS_NAMES && age_ns >= DRAFT_AFTER_NS ? COPIED_DRAFT
                                                                          : COPIED_NOTHING;
}

/* The first copy starts before rotation can go on, and its files stay open for the second. */
static void start_copy(SnapshotTask *task)
{
    Copy *copy = &task->copy;
    copy->snapshot = task->order.snapshot;
    g_autoptr(GError) failure = NULL;
    if (task->order.stage == ORDER_FAILED)
        error_set(&failure, "there is no snapshot, because the trace cannot be written");
    else if (!copy->parts.count)
        output_open_parts(task->pump->output, copy->snapshot.start_bytes, &copy->parts, &failure);
    if (failure) {
        trace_parts_clear(&copy->parts);
        tell_outcome(task, failure);
        return;
    }
    task->is_copying = true;
    worker_give(task->worker, copy);
}

void snapshot_task_run(SnapshotTask *task)
{
    snapshot_order_advance(&task->order, task->pump);
    take_back_copy(task, task->pump->is_finishing ? WORKER_FOREVER : 0);
    Progress wanted = what_to_copy(task);
    if (!task->is_copying && wanted > task->progress) {
        task->progress = wanted;
        start_copy(task);
    }
}

bool snapshot_task_is_done(const SnapshotTask *task)
{
    return task->progress == COPIED_ALL && !task->is_copying;
}
