#include "record/sidecar.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "record/sidecar_keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The keeper learns that the trace is final, and that it is to quit, as our ends of two sockets
 * close. So it learns both if we are killed. */
struct Sidecar {
    void (*tell)(const char *message);
    pid_t keeper;
    int ended_fd;
    int quit_fd;
    int trace_fd; /* -1 until the output is open */
    bool makes_copy;
};

/* A child that sends no signal as it ends is one that wait() overlooks unless it is asked for it.
 * Forking twice would not do: the first process of a container gets its orphans back. */
static pid_t fork_unseen(void)
{
    return (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
}

Sidecar *sidecar_new(SidecarTask task, GError **error)
{
    int ended[2] = {-1, -1}, quit[2] = {-1, -1};
    pid_t keeper = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ended) == 0 &&
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, quit) == 0)
        keeper = fork_unseen();
    if (keeper == 0)
        sidecar_keep(&task, ended[1], quit[1]);
    if (keeper < 0)
        error_set_errno(error, "cannot start a process");

    const int unused[] = {ended[1], quit[1], keeper < 0 ? ended[0] : -1, keeper < 0 ? quit[0] : -1};
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++) {
        if (unused[i] >= 0)
            close(unused[i]);
    }
    if (keeper < 0)
        return NULL;
    setpgid(keeper, keeper); /* it does so too, but perhaps not before the program runs */
    return g_memdup2(&(Sidecar){task.tell, keeper, ended[0], quit[0], -1, false}, sizeof(Sidecar));
}

static bool open_trace(void *context, const Output *output, GError **error)
{
    Sidecar *sidecar = context;
    sidecar->makes_copy = !output->is_new;
    if (!sidecar->makes_copy)
        return (sidecar->trace_fd = output_open_reader(output, error)) >= 0;

    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "sonde-XXXXXX", NULL);
    sidecar->trace_fd = mkostemp(path, O_CLOEXEC);
    if (sidecar->trace_fd < 0)
        return error_set_errno(error,
                               "%s cannot be read back, and no copy of the trace can be kept in %s",
                               output->path, g_get_tmp_dir());
    unlink(path);
    return true;
}

static void begin(void *context)
{
    const Sidecar *sidecar = context;
    descriptor_send(sidecar->quit_fd, "", 1, sidecar->trace_fd);
}

static void end(void *context)
{
    shutdown(((Sidecar *)context)->ended_fd, SHUT_WR);
}

static void receive(void *context, const void *bytes, size_t size)
{
    Sidecar *sidecar = context;
    for (size_t done = 0; sidecar->makes_copy && done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(sidecar->trace_fd, (const char *)bytes + done, size - done));
        if (count >= 0) {
            done += (size_t)count;
            continue;
        }
        g_autofree char *message = g_strdup_printf(
            "cannot write the copy of the trace in %s: %s. What is served ends here; the "
            "recording goes on",
            g_get_tmp_dir(), g_strerror(errno));
        sidecar->tell(message);
        sidecar->makes_copy = false;
        end(sidecar);
    }
}

RecordListener sidecar_listener(Sidecar *sidecar)
{
    return (RecordListener){
        .open = open_trace, .begin = begin, .receive = receive, .end = end, .context = sidecar};
}

int sidecar_finish(Sidecar *sidecar)
{
    close(sidecar->ended_fd);
    shutdown(sidecar->quit_fd, SHUT_WR);
    if (poll(&(struct pollfd){sidecar->quit_fd, POLLIN, 0}, 1, 2 * SIDECAR_GRACE_MS) == 0)
        kill(sidecar->keeper, SIGKILL); /* somebody has stopped it */
    int status = 0;
    waitpid(sidecar->keeper, &status, __WALL);

    close(sidecar->quit_fd);
    if (sidecar->trace_fd >= 0)
        close(sidecar->trace_fd);
    g_free(sidecar);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}
