#include "cli/stats_output.h"

#include "base/error.h"
#include "cli/streams.h"
#include "report/print.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* An earlier file keeps its contents until the program has started. A FIFO that nobody reads is an
 * error, and not a wait. */
static int open_file(StatsOutput *output)
{
    int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int fd = open(output->path, flags | O_CREAT | O_EXCL, 0666);
    output->is_new = fd >= 0;
    return fd < 0 && errno == EEXIST ? open(output->path, flags) : fd;
}

/* A stream is copied, because the recorder lets go of its own standard output. */
static bool prepare(void *context, uint32_t pid, GError **error)
{
    StatsOutput *output = context;
    int fd;
    if (g_str_equal(output->destination, "stderr")) {
        fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    } else if (g_str_equal(output->destination, "stdout") ||
               g_str_equal(output->destination, "-")) {
        fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    } else {
        output->path = g_strdup_printf("%s.%u", output->destination, pid);
        fd = open_file(output);
    }
    const char *name = output->path ? output->path : output->destination;
    if (fd < 0)
        return error_set_errno(error, "cannot write statistics to %s", name);
    output->fd = fd;
    output->relay = relay_new(fd, name, streams_tell_unless_stuck, error);
    return output->relay != NULL;
}

static void begin(void *context)
{
    const StatsOutput *output = context;
    if (output->path)
        (void)!ftruncate(output->fd, 0); /* a pipe or a device has nothing to empty */
}

static void receive(void *context, const void *bytes, size_t size)
{
    relay_add(((StatsOutput *)context)->relay, bytes, size);
}

RecordListener stats_output_listener(StatsOutput *output)
{
    return (RecordListener){
        .prepare = prepare, .begin = begin, .receive = receive, .context = output};
}

static void tell_of_gaps(RelayOutcome outcome)
{
    if (outcome.fell_behind)
        streams_tell_unless_stuck("statistics fell too far behind the recording, and ended early; "
                                  "`sonde stats` prints them all");
    if (outcome.dropped_count) {
        g_autofree char *message = g_strdup_printf(
            "dropped %s of statistics that the reader did not take; `sonde stats` prints them all",
            print_plural((int64_t)outcome.dropped_count, "record").text);
        streams_tell_unless_stuck(message);
    }
}

void stats_output_close(StatsOutput *output, bool has_started)
{
    if (output->relay)
        tell_of_gaps(relay_finish(output->relay));
    if (output->fd)
        close(output->fd);
    if (output->is_new && !has_started)
        unlink(output->path);
    g_free(output->path);
}
