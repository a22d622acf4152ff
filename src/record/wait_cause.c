#include "record/wait_cause.h"

#include "record/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>

typedef enum {
    ON_NOTHING_KNOWN,
    ON_FUTEX,
    ON_DESCRIPTOR, /* the first argument; a disk if that is a regular file */
    ON_FILE_LOCK,
    ON_POLL_SET,
    ON_SELECT_SET,
    ON_TIME,
    ON_CHILD,
    ON_PATH,
} Target;

// clang-format off
#define WAIT_CALLS(X) \
    X(futex, ON_FUTEX) \
    X(read, ON_DESCRIPTOR) X(readv, ON_DESCRIPTOR) X(pread64, ON_DESCRIPTOR) \
    X(preadv, ON_DESCRIPTOR) X(preadv2, ON_DESCRIPTOR) X(write, ON_DESCRIPTOR) \
    X(writev, ON_DESCRIPTOR) X(pwrite64, ON_DESCRIPTOR) X(pwritev, ON_DESCRIPTOR) \
    X(pwritev2, ON_DESCRIPTOR) X(recvfrom, ON_DESCRIPTOR) X(recvmsg, ON_DESCRIPTOR) \
    X(recvmmsg, ON_DESCRIPTOR) X(sendto, ON_DESCRIPTOR) X(sendmsg, ON_DESCRIPTOR) \
    X(sendmmsg, ON_DESCRIPTOR) X(sendfile, ON_DESCRIPTOR) X(splice, ON_DESCRIPTOR) \
    X(accept, ON_DESCRIPTOR) X(accept4, ON_DESCRIPTOR) X(connect, ON_DESCRIPTOR) \
    X(ioctl, ON_DESCRIPTOR) X(epoll_pwait, ON_DESCRIPTOR) X(epoll_pwait2, ON_DESCRIPTOR) \
    X(io_uring_enter, ON_DESCRIPTOR) X(mq_timedreceive, ON_DESCRIPTOR) \
    X(fsync, ON_DESCRIPTOR) X(fdatasync, ON_DESCRIPTOR) X(syncfs, ON_DESCRIPTOR) \
    X(sync_file_range, ON_DESCRIPTOR) X(fallocate, ON_DESCRIPTOR) X(ftruncate, ON_DESCRIPTOR) \
    X(getdents64, ON_DESCRIPTOR) X(copy_file_range, ON_DESCRIPTOR) \
    X(flock, ON_FILE_LOCK) X(fcntl, ON_FILE_LOCK) \
    X(ppoll, ON_POLL_SET) X(pselect6, ON_SELECT_SET) \
    X(nanosleep, ON_TIME) X(clock_nanosleep, ON_TIME) X(rt_sigsuspend, ON_TIME) \
    X(rt_sigtimedwait, ON_TIME) \
    X(wait4, ON_CHILD) X(waitid, ON_CHILD) X(clone, ON_CHILD) X(clone3, ON_CHILD) \
    X(openat, ON_PATH) X(newfstatat, ON_PATH) X(statx, ON_PATH) X(unlinkat, ON_PATH) \
    X(renameat, ON_PATH) X(renameat2, ON_PATH) X(sync, ON_PATH) X(msync, ON_PATH) \
    X(io_getevents, ON_PATH) \
    X(mmap, ON_NOTHING_KNOWN) X(munmap, ON_NOTHING_KNOWN) X(mprotect, ON_NOTHING_KNOWN) \
    X(madvise, ON_NOTHING_KNOWN) X(close, ON_NOTHING_KNOWN) X(execve, ON_NOTHING_KNOWN) \
    X(semtimedop, ON_NOTHING_KNOWN) X(msgrcv, ON_NOTHING_KNOWN) \
    X(restart_syscall, ON_NOTHING_KNOWN) \
    WAIT_CALLS_OF_PROCESSOR(X)

#define ROW(name, target) [SYS_##name] = {#name, target},
static const struct {
    const char *name;
    Target target;
} CALLS[] = {WAIT_CALLS(ROW)};
// clang-format on

typedef struct {
    const Thread *thread;
    const uint64_t *arguments;
    char *object;
    uint32_t holder_tid;
} Inquiry;

/* Sets the holder if the word names another thread of this process. */
static bool find_holder(Inquiry *inquiry, uint32_t tid)
{
    if (tid == inquiry->thread->tid || !tasks_find_thread(inquiry->thread->process, tid))
        return false;
    inquiry->holder_tid = tid;
    return true;
}

/* While a writer has one of glibc's read-write locks, readers sleep on one of its words and writers
 * on the next. */
static bool is_behind_writer(Inquiry *inquiry, uint64_t address)
{
    static const size_t WORDS[] = {offsetof(pthread_rwlock_t, __data.__wrphase_futex),
                                   offsetof(pthread_rwlock_t, __data.__writers_futex)};
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        uint64_t start = address - WORDS[i];
        pthread_rwlock_t lock = {0};
        if (start % _Alignof(pthread_rwlock_t) == 0 &&
            procfs_read_memory(inquiry->thread->tid, start, &lock, sizeof lock) == sizeof lock &&
            !lock.__data.__pad3 && !lock.__data.__pad4 &&
            find_holder(inquiry, (uint32_t)lock.__data.__cur_writer)) {
            g_free(inquiry->object);
            inquiry->object = g_strdup_printf("%#" PRIx64, start);
            return true;
        }
    }
    return false;
}

/* glibc's conditions and timed waits give a deadline or a clock. A plain lock gives neither. */
static bool is_plain_wait(const uint64_t *arguments)
{
    return !arguments[3] && !(arguments[1] & FUTEX_CLOCK_REALTIME);
}

/* Nearly every mutex, Rust's too, sleeps while its word is 2, "locked with waiters"; but so does a
 * condition whose counter is at 2. glibc's mutex keeps its owner two words on, and then a count of
 * users. Robust and priority-inheriting ones have the owner in the word itself, and a thread that
 * is being joined has its own id there. Names have the last word: see model/wait_locks.h. */
static WaitCause on_futex(Inquiry *inquiry)
{
    enum {
        CONTENDED = 2,
        WRITTEN_AND_AWAITED = 3,
    };
    uint64_t address = inquiry->arguments[0];
    int operation = (int)inquiry->arguments[1] & FUTEX_CMD_MASK;
    uint32_t expected = (uint32_t)inquiry->arguments[2];
    inquiry->object = g_strdup_printf("%#" PRIx64, address);

    struct {
        uint32_t lock, depth, owner, users;
    } mutex = {0};
    procfs_read_memory(inquiry->thread->tid, address, &mutex, sizeof mutex);

    if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2) {
        find_holder(inquiry, mutex.lock & FUTEX_TID_MASK);
        return WAIT_MUTEX;
    }
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return WAIT_CONDITION;
    if (expected == CONTENDED) {
        bool is_owned = mutex.users && find_holder(inquiry, mutex.owner);
        return is_owned || is_plain_wait(inquiry->arguments) ? WAIT_MUTEX : WAIT_CONDITION;
    }
    if (expected == WRITTEN_AND_AWAITED && is_behind_writer(inquiry, address))
        return WAIT_MUTEX;
    if (expected & FUTEX_WAITERS && find_holder(inquiry, mutex.lock & FUTEX_TID_MASK))
        return WAIT_MUTEX;
    if (inquiry->arguments[1] & FUTEX_PRIVATE_FLAG || !find_holder(inquiry, expected))
        return WAIT_CONDITION;
    g_clear_pointer(&inquiry->object, g_free);
    return WAIT_TASK;
}

/* The links of descriptors with no path read "pipe:[1234]" or "anon_inode:[eventpoll]". */
static char *kind_or_path(const char *link)
{
    if (*link == '/')
        return g_strdup(link);
    if (g_str_equal(link, "anon_inode:[eventpoll]"))
        return g_strdup("epoll");
    if (g_str_has_prefix(link, "anon_inode:"))
        link += strlen("anon_inode:");
    link += *link == '[';
    return g_strndup(link, strcspn(link, ":]"));
}

static WaitCause on_descriptor(Inquiry *inquiry, int fd, bool may_be_disk)
{
    const Thread *thread = inquiry->thread;
    g_autofree char *path =
        g_strdup_printf("/proc/%u/task/%u/fd/%d", thread->process->pid, thread->tid, fd);
    g_autofree char *link = g_file_read_link(path, NULL);
    if (!link)
        return WAIT_DESCRIPTOR;
    inquiry->object = kind_or_path(link);

    /* The file system may be the very one that is stuck, so it must not be asked. */
    struct statx status;
    bool is_stored =
        may_be_disk && *link == '/' &&
        statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
        (S_ISREG(status.stx_mode) || S_ISDIR(status.stx_mode) || S_ISBLK(status.stx_mode));
    return is_stored ? WAIT_DISK : WAIT_DESCRIPTOR;
}

static WaitCause on_set(Inquiry *inquiry, uint32_t count, bool is_poll)
{
    struct pollfd only;
    if (count == 0)
        return WAIT_SLEEP;
    if (is_poll && count == 1 &&
        procfs_read_memory(inquiry->thread->tid, inquiry->arguments[0], &only, sizeof only) ==
            sizeof only)
        return on_descriptor(inquiry, only.fd, false);
    inquiry->object = g_strdup(is_poll ? "poll" : "select");
    return WAIT_DESCRIPTOR;
}

static WaitCause inquire(Inquiry *inquiry, Target target)
{
    switch (target) {
    case ON_FUTEX:
        return on_futex(inquiry);
    case ON_DESCRIPTOR:
    case ON_FILE_LOCK:
        return on_descriptor(inquiry, (int)inquiry->arguments[0], target == ON_DESCRIPTOR);
    case ON_POLL_SET:
        return on_set(inquiry, (uint32_t)inquiry->arguments[1], true);
    case ON_SELECT_SET:
        return on_set(inquiry, (uint32_t)inquiry->arguments[0], false);
    case ON_TIME:
        return WAIT_SLEEP;
    case ON_CHILD:
        return WAIT_TASK;
    case ON_PATH:
        return procfs_thread_state(inquiry->thread->process->pid, inquiry->thread->tid) == 'D'
                   ? WAIT_DISK
                   : WAIT_OTHER;
    default:
        return WAIT_OTHER;
    }
}

void wait_cause_find(Journal *journal, const Thread *thread, const SystemCall *call,
                     Sighting *sighting)
{
    bool is_known =
        call->number >= 0 && (size_t)call->number < G_N_ELEMENTS(CALLS) && CALLS[call->number].name;
    Target target = is_known           ? CALLS[call->number].target
                    : call->number < 0 ? ON_PATH
                                       : ON_NOTHING_KNOWN;
    Inquiry inquiry = {.thread = thread, .arguments = call->arguments};
    sighting->cause = inquire(&inquiry, target);
    sighting->holder_tid = inquiry.holder_tid;

    g_autofree char *object = inquiry.object;
    g_autofree char *name = is_known ? g_strdup(CALLS[call->number].name)
                            : call->number < 0
                                ? g_strdup(sighting->cause == WAIT_DISK ? "page fault" : "")
                                : g_strdup_printf("syscall %" PRId64, call->number);
    sighting->call = trace_intern_string(&journal->tables, name);
    sighting->object = trace_intern_string(&journal->tables, object ? object : "");
}
