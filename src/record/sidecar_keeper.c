#include "record/sidecar_keeper.h"

#include "base/descriptor.h"
#include "record/self.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RESTART_DELAY_MS = 500,
    MOST_RESTARTS_TOLD = 255,
};

static bool becomes_readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, timeout_ms) > 0;
}

static void close_all_but(const int *kept, size_t count)
{
    int highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, kept[i]);
    closefrom(highest + 1);
    for (int fd = STDERR_FILENO + 1; fd < highest; fd++) {
        bool is_kept = false;
        for (size_t i = 0; i < count; i++)
            is_kept |= kept[i] == fd;
        if (!is_kept)
            close(fd);
    }
}

/* A group of our own, but not a session: the scheduler may share CPUs out equally between
 * sessions, whatever their priorities. */
static void step_aside(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* or the recorder would get what the task leaves behind */
    prctl(PR_SET_NAME, "sonde-keeper");
    self_let_go_of_streams();
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

static G_GNUC_NORETURN void run_task(const SidecarTask *task, SidecarLinks links, pid_t keeper)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "sonde-server");
    self_give_way();
    if (getppid() == keeper)
        task->run(task->context, links);
    _exit(EXIT_SUCCESS);
}

/* Returns when the task has ended, and all that it started. */
static void run_once(const SidecarTask *task, SidecarLinks links)
{
    int life[2]; /* only the task holds the end for writing */
    if (pipe2(life, O_CLOEXEC) != 0)
        return;
    pid_t keeper = getpid(), pid = fork();
    if (pid == 0)
        run_task(task, links, keeper);
    close(life[1]);

    if (pid > 0) {
        setpgid(pid, pid);
        poll((struct pollfd[]){{life[0], POLLIN, 0}, {links.quit_fd, POLLIN, 0}}, 2, -1);
        becomes_readable(life[0], SIDECAR_GRACE_MS);
        kill(-pid, SIGKILL);
        while (waitpid(-pid, NULL, 0) > 0) {
        }
    }
    close(life[0]);
}

void sidecar_keep(const SidecarTask *task, int ended_fd, int quit_fd)
{
    step_aside();
    close_all_but((int[]){task->kept_fd, ended_fd, quit_fd}, 3);

    TraceLead lead;
    int trace_fd = -1;
    bool has_begun = descriptor_receive(quit_fd, &lead, sizeof lead, &trace_fd) == sizeof lead;
    lead.fd = trace_fd;
    SidecarLinks links = {&lead, ended_fd, quit_fd};
    int restart_count = 0;
    for (; has_begun; restart_count += restart_count < MOST_RESTARTS_TOLD) {
        run_once(task, links);
        if (becomes_readable(quit_fd, RESTART_DELAY_MS))
            break;
    }
    _exit(restart_count);
}
