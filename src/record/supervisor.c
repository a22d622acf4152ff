#include "record/supervisor.h"

#include "base/error.h"
#include "base/units.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

bool supervisor_start(Supervisor *supervisor, uint32_t first_pid, GError **error)
{
    static const int PASSED_ON[] = {SIGHUP,  SIGINT,   SIGQUIT, SIGTERM, SIGUSR1,   SIGUSR2,
                                    SIGALRM, SIGWINCH, SIGABRT, SIGPROF, SIGVTALRM, SIGPWR};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(PASSED_ON); i++)
        sigaddset(&signals, PASSED_ON[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&signals, number);
    sigaddset(&signals, SIGCHLD);

    signal(SIGCHLD, SIG_DFL); /* were it ignored, there would be no status to collect */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGTTOU, SIG_IGN); /* the program may have made itself the terminal's foreground */
    sigprocmask(SIG_BLOCK, &signals, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        return error_set_errno(error, "signalfd");
    *supervisor =
        (Supervisor){.signal_fd = fd, .first_pid = first_pid, .first_has_ended = !first_pid};
    return true;
}

static int64_t to_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

/* An orphan comes to us as an ordinary child, however it was made. A sidecar is not one. */
static void reap(Supervisor *supervisor)
{
    int status;
    struct rusage usage;
    pid_t pid;
    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        vec_push(&supervisor->reaped, (Reaped){(uint32_t)pid, status});
        supervisor->user_ns += to_ns(usage.ru_utime);
        supervisor->system_ns += to_ns(usage.ru_stime);
        uint64_t peak_bytes = (uint64_t)(usage.ru_maxrss * KIB);
        if (peak_bytes > supervisor->peak_rss_bytes) {
            supervisor->peak_rss_bytes = peak_bytes;
            supervisor->peak_pid = (uint32_t)pid;
        }
        if ((uint32_t)pid == supervisor->first_pid && !supervisor->first_has_ended) {
            supervisor->first_has_ended = true;
            supervisor->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }
    if (pid < 0 && errno == ECHILD)
        supervisor->should_stop = true;
}

/* A terminal signals its whole foreground group, and the program is in ours; only a hang-up goes
 * to the session's leader alone. What the program sends to its group or its parent is not for it.
 */
static bool is_for_program(const struct signalfd_siginfo *info, GHashTable *members)
{
    if (info->ssi_code == SI_KERNEL)
        return info->ssi_signo == SIGALRM || (info->ssi_signo == SIGHUP && getsid(0) == getpid());
    return !members || !g_hash_table_contains(members, GUINT_TO_POINTER(info->ssi_pid));
}

static bool asks_to_stop(uint32_t number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

void supervisor_poll(Supervisor *supervisor, GHashTable *members)
{
    bool child_changed = false;
    struct signalfd_siginfo info;
    while (read(supervisor->signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            child_changed = true;
        else if (supervisor->first_has_ended)
            supervisor->should_stop |= asks_to_stop(info.ssi_signo);
        else if (is_for_program(&info, members))
            kill((pid_t)supervisor->first_pid, (int)info.ssi_signo);
    }
    if (child_changed && supervisor->first_pid)
        reap(supervisor);
}

void supervisor_clear(Supervisor *supervisor)
{
    if (supervisor->signal_fd)
        close(supervisor->signal_fd);
    vec_clear(&supervisor->reaped);
}
