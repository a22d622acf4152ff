/* dot's three streams are files in memory. Unlike pipes they never fill, so neither side can wait
 * for the other, and a dot that ends early raises no SIGPIPE here. */
#include "report/graphviz.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_COMPLAINT_BYTES = 400
};

typedef struct {
    FILE *source;
    FILE *picture;
    FILE *complaints;
} Streams;

static void streams_clear(Streams *streams)
{
    g_clear_pointer(&streams->source, fclose);
    g_clear_pointer(&streams->picture, fclose);
    g_clear_pointer(&streams->complaints, fclose);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Streams, streams_clear)

static bool open_in_memory(FILE **file)
{
    int fd = memfd_create("graphviz", MFD_CLOEXEC);
    *file = fd < 0 ? NULL : fdopen(fd, "w+");
    if (fd >= 0 && !*file)
        close(fd);
    return *file;
}

/* Where the two limits are one, the kernel sends SIGKILL, and so no core is dumped. */
static void limit_cpu(void *seconds)
{
    rlim_t limit = *(const unsigned *)seconds;
    setrlimit(RLIMIT_CPU, &(struct rlimit){limit, limit});
}

static bool run(const char *format, unsigned limit_s, const Streams *streams, int *wait_status,
                GError **error)
{
    g_autofree char *option = g_strconcat("-T", format, NULL);
    g_autoptr(GError) cause = NULL;
    GPid pid;
    if (!g_spawn_async_with_fds(NULL, (char *[]){"dot", option, NULL}, NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                limit_s ? limit_cpu : NULL, &limit_s, &pid, fileno(streams->source),
                                fileno(streams->picture), fileno(streams->complaints), &cause))
        return error_set(error,
                         "%s needs the program `dot`: install the package graphviz, or use "
                         "`sonde dot`. %s",
                         format, cause->message);
    while (waitpid(pid, wait_status, 0) < 0) {
        if (errno != EINTR)
            return error_set_errno(error, "cannot wait for dot");
    }
    return true;
}

static bool fail(const char *format, const char *reason, FILE *complaints, GError **error)
{
    char start[MAX_COMPLAINT_BYTES + 1] = "";
    rewind(complaints);
    start[fread(start, 1, MAX_COMPLAINT_BYTES, complaints)] = '\0';
    g_autofree char *words = text_printable(g_strstrip(g_strdelimit(start, "\n", ' ')));
    return error_set(error, "`dot -T%s`, of the package graphviz, failed: %s", format,
                     *words ? words : reason);
}

bool graphviz_draw(const char *source, size_t size, const char *format, unsigned limit_s, FILE *out,
                   GError **error)
{
    g_auto(Streams) streams = {0};
    if (!open_in_memory(&streams.source) || !open_in_memory(&streams.picture) ||
        !open_in_memory(&streams.complaints) || fwrite(source, 1, size, streams.source) != size ||
        fseek(streams.source, 0, SEEK_SET))
        return error_set_errno(error, "cannot hand the graph to dot");

    int wait_status = 0;
    if (!run(format, limit_s, &streams, &wait_status, error))
        return false;
    if (limit_s && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL)
        return error_set(error,
                         "`dot` was stopped, as it is after %u s of work: ask for fewer nodes, or "
                         "use `sonde svg`",
                         limit_s);
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_check_wait_status(wait_status, &cause))
        return fail(format, cause->message, streams.complaints, error);

    g_autoptr(GMappedFile) picture =
        g_mapped_file_new_from_fd(fileno(streams.picture), FALSE, error);
    if (!picture)
        return false;
    if (!g_mapped_file_get_length(picture))
        return fail(format, "it drew nothing", streams.complaints, error);
    fwrite(g_mapped_file_get_contents(picture), 1, g_mapped_file_get_length(picture), out);
    return true;
}
