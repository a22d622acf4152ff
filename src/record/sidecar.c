#include "record/sidecar.h"

#include "base/descriptor.h"
#include "base/error.h"
#include "base/vec.h"
#include "record/sidecar_keeper.h"
#include "trace/chunk.h"
#include "trace/hole.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COPY_KEPT_BYTES = 16 << 20 /* at least, before the segment that is being written */
};

/* The keeper learns that the trace is final, and that it is to quit, as our ends of two sockets
 * close. So it learns both if we are killed. */
struct Sidecar {
    void (*tell)(const char *message);
    pid_t keeper;
    int ended_fd;
    int quit_fd;
    TraceLead lead; /* its descriptor is -1 until the output is open */

    bool makes_copy;
    uint64_t copied_bytes;
    VEC(uint64_t) segment_starts;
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
    return g_memdup2(&(Sidecar){task.tell, keeper, ended[0], quit[0], .lead.fd = -1},
                     sizeof(Sidecar));
}

static bool open_trace(void *context, const Output *output, GError **error)
{
    Sidecar *sidecar = context;
    if (output->stem) {
        g_strlcpy(sidecar->lead.stem, output->stem, sizeof sidecar->lead.stem);
        sidecar->lead.run = output->run;
        return true;
    }
    sidecar->makes_copy = !output->is_new;
    if (!sidecar->makes_copy)
        return (sidecar->lead.fd = output_open_reader(output, error)) >= 0;

    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "sonde-XXXXXX", NULL);
    sidecar->lead.fd = mkostemp(path, O_CLOEXEC);
    if (sidecar->lead.fd < 0)
        return error_set_errno(error,
                               "%s cannot be read back, and no copy of the trace can be kept in %s",
                               output->path, g_get_tmp_dir());
    unlink(path);
    return true;
}

static void begin(void *context)
{
    const Sidecar *sidecar = context;
    descriptor_send(sidecar->quit_fd, &sidecar->lead, sizeof sidecar->lead, sidecar->lead.fd);
}

static void end(void *context)
{
    shutdown(((Sidecar *)context)->ended_fd, SHUT_WR);
}

/* It is given the file's header, or one whole chunk. */
static void bound_copy(Sidecar *sidecar, const void *bytes, size_t size)
{
    ChunkHeader header = {0};
    if (size > sizeof header)
        memcpy(&header, bytes, sizeof header);
    uint64_t start = sidecar->copied_bytes;
    sidecar->copied_bytes += size;
    if (!(header.flags & CHUNK_OPENS_SEGMENT))
        return;
    vec_push(&sidecar->segment_starts, start);
    size_t old_count =
        vec_partition_point(&sidecar->segment_starts, old, start - *old >= COPY_KEPT_BYTES);
    if (old_count < 2)
        return;
    vec_drop_first(&sidecar->segment_starts, old_count - 1);
    trace_hole_punch(sidecar->lead.fd, sidecar->segment_starts.items[0]);
}

static void receive(void *context, const void *bytes, size_t size)
{
    Sidecar *sidecar = context;
    if (sidecar->makes_copy)
        bound_copy(sidecar, bytes, size);
    for (size_t done = 0; sidecar->makes_copy && done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(sidecar->lead.fd, (const char *)bytes + done, size - done));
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
    if (sidecar->lead.fd >= 0)
        close(sidecar->lead.fd);
    vec_clear(&sidecar->segment_starts);
    g_free(sidecar);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}
