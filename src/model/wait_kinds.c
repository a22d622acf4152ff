#include "model/wait_kinds.h"

/* Calls that wait for whatever happens next. Only a sleep or a poll is ever restarted. */
static const char *const EVENT_CALLS[] = {
    "epoll_wait", "epoll_pwait", "epoll_pwait2", "poll",           "ppoll",           "select",
    "pselect6",   "accept",      "accept4",      "io_uring_enter", "restart_syscall", NULL,
};

static const char *const INPUT_CALLS[] = {
    "read",     "readv",  "preadv2",         "recvfrom", "recvmsg",
    "recvmmsg", "splice", "mq_timedreceive", "msgrcv",   NULL,
};

/* Descriptors that bring events or a person's typing, and not the answer to a request. */
static const char *const EVENT_OBJECT_PREFIXES[] = {
    "eventfd",   "timerfd",  "signalfd",  "inotify",      "fanotify",
    "/dev/pts/", "/dev/tty", "/dev/ptmx", "/dev/console", NULL,
};

static bool brings_events(const char *object)
{
    for (const char *const *prefix = EVENT_OBJECT_PREFIXES; *prefix; prefix++) {
        if (g_str_has_prefix(object, *prefix))
            return true;
    }
    return false;
}

static bool is_idle(const WaitScene *scene, WaitCause cause, bool hardly_runs)
{
    switch (cause) {
    case WAIT_CONDITION:
    case WAIT_SLEEP:
    case WAIT_TASK:
        return true;
    case WAIT_DESCRIPTOR:
    case WAIT_OTHER:
        if (g_strv_contains(INPUT_CALLS, scene->call))
            return hardly_runs || brings_events(scene->object);
        return g_strv_contains(EVENT_CALLS, scene->call);
    case WAIT_UNKNOWN:
        return hardly_runs;
    default:
        return false;
    }
}

WaitKind wait_kinds_classify(const WaitScene *scene, WaitCause cause, Waiter waiter)
{
    if (cause == WAIT_UNKNOWN && scene->evidence == EVIDENCE_NONE)
        return WAIT_KIND_UNPLACED;
    return !waiter.holds_mutex && is_idle(scene, cause, waiter.hardly_runs) ? WAIT_KIND_IDLE
                                                                            : WAIT_KIND_BLOCKED;
}

const char *wait_kinds_cause_name(WaitCause cause)
{
    static const char *const NAMES[WAIT_CAUSE_COUNT] = {
        [WAIT_UNKNOWN] = "unknown",
        [WAIT_RUN_QUEUE] = "run_queue",
        [WAIT_MUTEX] = "mutex",
        [WAIT_CONDITION] = "condition",
        [WAIT_DESCRIPTOR] = "descriptor",
        [WAIT_SLEEP] = "sleep",
        [WAIT_DISK] = "disk",
        [WAIT_TASK] = "task",
        [WAIT_OTHER] = "other",
    };
    return NAMES[cause];
}
