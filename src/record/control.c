#include "record/control.h"

#include "record/control_socket.h"
#include "record/pause.h"
#include "record/snapshot_order.h"

#include <unistd.h>

enum {
    MAX_PENDING = 64
};

static const char CANNOT_WRITE[] = "it cannot write its trace";

/* A call that is answered once its snapshot is ready. */
typedef struct {
    ControlCall *call;
    SnapshotOrder order;
} Pending;

struct Control {
    Pump *pump;
    ControlSocket *listener;
    GQueue calls;
    VEC(Pending) pending;
};

Control *control_new(Pump *pump, uint32_t attach_pid, int epoll_fd, GError **error)
{
    ControlSocket *listener =
        control_socket_open(attach_pid ? attach_pid : (uint32_t)getpid(), epoll_fd, error);
    return listener ? g_memdup2(&(Control){.pump = pump, .listener = listener}, sizeof(Control))
                    : NULL;
}

void control_free(Control *control)
{
    vec_each (pending, &control->pending)
        control_call_drop(pending->call);
    vec_clear(&control->pending);
    g_queue_clear_full(&control->calls, (GDestroyNotify)control_call_drop);
    control_socket_free(control->listener);
    g_free(control);
}

void control_listen(Control *control)
{
    control_socket_take(control->listener, &control->calls);
}

/* The recorder of a command is asked only about its descendants, which are all its own. */
static bool is_recorded(const Session *session, uint32_t pid)
{
    return !session->settings.is_attached || pid == (uint32_t)getpid() ||
           tasks_find_process(&session->tasks, pid);
}

static void order_snapshot(Control *control, ControlCall *call)
{
    if (control->pending.count >= MAX_PENDING) {
        control_call_fail(call, "it is busy with other requests");
        return;
    }
    g_autoptr(GError) failure = NULL;
    if (!output_check_readable(control->pump->output, &failure)) {
        control_call_fail(call, failure->message);
        return;
    }
    const char *path = call->request.action == CONTROL_SNAPSHOT ? call->request.text : NULL;
    SnapshotOrder order = snapshot_order_place(control->pump, path, SNAPSHOT_LEDGER_PATIENCE_NS);
    vec_push(&control->pending, (Pending){call, order});
}

static void serve(Control *control, ControlCall *call)
{
    Journal *journal = &control->pump->session.journal;
    const ControlRequest *request = &call->request;
    ControlReply reply = {.outcome = CONTROL_DONE, .time_ns = journal->time.horizon_ns};
    if (!is_recorded(&control->pump->session, request->pid)) {
        reply.outcome = CONTROL_NOT_RECORDED;
    } else if (request->action == CONTROL_STATS || request->action == CONTROL_SNAPSHOT) {
        order_snapshot(control, call);
        return;
    } else if (request->action != CONTROL_FIND) {
        if (request->action == CONTROL_MARK)
            journal_write(journal, TRACE_MARK, .mark = {reply.time_ns, MARK_TEXT, request->text});
        else
            pause_set(control->pump, request->action == CONTROL_PAUSE);
        /* A pause holds all the same, and the next checkpoint states it. */
        if (!journal_flush(journal, NULL) && request->action == CONTROL_MARK) {
            control_call_fail(call, CANNOT_WRITE);
            return;
        }
    }
    control_call_answer(call, reply, NULL);
}

static void hand_over(const Control *control, const Pending *pending)
{
    Snapshot snapshot = pending->order.snapshot;
    g_auto(TraceParts) parts = {0};
    g_autoptr(GError) failure = NULL;
    if (pending->order.stage == ORDER_FAILED)
        control_call_fail(pending->call, CANNOT_WRITE);
    else if (output_open_parts(control->pump->output, snapshot.start_bytes, &parts, &failure))
        control_call_answer(pending->call,
                            (ControlReply){.time_ns = snapshot.time_ns, .snapshot = snapshot},
                            &parts);
    else
        control_call_fail(pending->call, failure->message);
}

void control_serve(Control *control)
{
    for (ControlCall *call; (call = g_queue_pop_head(&control->calls));)
        serve(control, call);
    for (size_t i = control->pending.count; i-- > 0;) {
        Pending *pending = &control->pending.items[i];
        if (!snapshot_order_advance(&pending->order, control->pump))
            continue;
        hand_over(control, pending);
        *pending = control->pending.items[--control->pending.count];
    }
}
