#include "record/crash_watch.h"

#include "record/procfs.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* The first version of the kernel's struct pidfd_info, which our headers may be too old for. */
typedef struct {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t wait_status;
} PidfdInfo;

_Static_assert(sizeof(PidfdInfo) == 64, "PIDFD_INFO_SIZE_VER0");
#define GET_INFO _IOWR(0xFF, 11, PidfdInfo)

enum {
    INFO_EXIT = 1 << 3
};

typedef struct {
    uint32_t pid;
    int fd;
    bool is_judged; /* it is kept until it is reaped, so that it is not taken for a new one */
} Watched;

struct CrashWatch {
    int epoll_fd;
    GHashTable *watched;    /* by pid */
    uint32_t process_count; /* that the recording had at the last look */
};

static void watched_free(void *data)
{
    close(((Watched *)data)->fd);
    g_free(data);
}

CrashWatch *crash_watch_new(void)
{
    return g_memdup2(
        &(CrashWatch){.epoll_fd = epoll_create1(EPOLL_CLOEXEC),
                      .watched = g_hash_table_new_full(NULL, NULL, NULL, watched_free)},
        sizeof(CrashWatch));
}

void crash_watch_free(CrashWatch *watch)
{
    g_hash_table_unref(watch->watched);
    close(watch->epoll_fd);
    g_free(watch);
}

bool crash_watch_is_reliable(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.15") >= 0;
}

void crash_watch_add(CrashWatch *watch, uint32_t pid, int pidfd)
{
    if (g_hash_table_contains(watch->watched, GUINT_TO_POINTER(pid))) {
        close(pidfd);
        return;
    }
    Watched *watched = g_memdup2(&(Watched){pid, pidfd, false}, sizeof(Watched));
    g_hash_table_insert(watch->watched, GUINT_TO_POINTER(pid), watched);
    epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, pidfd,
              &(struct epoll_event){EPOLLIN | EPOLLET, {.ptr = watched}});
}

/* The signals that dump core, and that of the OOM killer. */
static bool is_crash(int signal)
{
    static const int SIGNALS[] = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,  SIGABRT, SIGSYS,
                                  SIGTRAP, SIGQUIT, SIGXCPU, SIGXFSZ, SIGKILL};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        if (SIGNALS[i] == signal)
            return true;
    }
    return false;
}

static void judge(uint32_t pid, int wait_status, Crashes *crashes)
{
    if (WIFSIGNALED(wait_status) && is_crash(WTERMSIG(wait_status)))
        vec_push(crashes, (Crash){pid, WTERMSIG(wait_status)});
}

void crash_watch_see_status(CrashWatch *watch, uint32_t pid, int wait_status, Crashes *crashes)
{
    const Watched *watched = g_hash_table_lookup(watch->watched, GUINT_TO_POINTER(pid));
    if (!watched || !watched->is_judged)
        judge(pid, wait_status, crashes);
    g_hash_table_remove(watch->watched, GUINT_TO_POINTER(pid));
}

static void examine(CrashWatch *watch, Watched *watched, Crashes *crashes)
{
    /* What /proc said is of this process only if it has not been reaped by now. */
    int wait_status = 0;
    bool is_read = procfs_wait_status(watched->pid, &wait_status);
    bool is_reaped = syscall(SYS_pidfd_send_signal, watched->fd, 0, NULL, 0) != 0 && errno == ESRCH;
    PidfdInfo info = {.mask = INFO_EXIT};
    if (is_reaped) {
        is_read = ioctl(watched->fd, GET_INFO, &info) == 0 && info.mask & INFO_EXIT;
        wait_status = info.wait_status;
    }
    if (is_read && !watched->is_judged)
        judge(watched->pid, wait_status, crashes);
    watched->is_judged = true;
    /* Older kernels do not wake us for the reaping. */
    if (is_reaped ||
        (!crash_watch_is_reliable() && procfs_parent(watched->pid) != (uint32_t)getpid()))
        g_hash_table_remove(watch->watched, GUINT_TO_POINTER(watched->pid));
}

static void watch_new_processes(CrashWatch *watch, const Tasks *tasks)
{
    tasks_each (Process, process, tasks->processes) {
        int fd = process->key.number > watch->process_count
                     ? (int)syscall(SYS_pidfd_open, process->pid, 0)
                     : -1;
        if (fd >= 0)
            crash_watch_add(watch, process->pid, fd);
    }
    watch->process_count = tasks->process_count;
}

void crash_watch_poll(CrashWatch *watch, const Tasks *tasks, Crashes *crashes)
{
    if (tasks->process_count > watch->process_count)
        watch_new_processes(watch, tasks);
    struct epoll_event events[64];
    for (int count = G_N_ELEMENTS(events); count == G_N_ELEMENTS(events);) {
        count = epoll_wait(watch->epoll_fd, events, G_N_ELEMENTS(events), 0);
        for (int i = 0; i < count; i++)
            examine(watch, events[i].data.ptr, crashes);
    }
}
