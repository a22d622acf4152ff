#include "cli/progress_line.h"

#include "base/progress.h"

#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    DELAY_MS = 500,
    INTERVAL_MS = 100,
};

struct ProgressLine {
    pthread_t thread;
    int stop_fd;
};

typedef struct {
    ProgressLine *line; /* NULL once stopped */
    FILE *out;
} Relay;

static bool is_disabled;

void progress_line_disable(void)
{
    is_disabled = true;
}

static char *describe(Progress progress, int64_t elapsed_us)
{
    if (!progress.total)
        return g_strdup_printf("sonde: %s, %" PRId64 "s", progress.activity,
                               elapsed_us / G_USEC_PER_SEC);
    return g_strdup_printf("sonde: %s, %" PRIu64 "%%", progress.activity,
                           MIN(progress.done * 100 / progress.total, 99));
}

static void *show(void *argument)
{
    const ProgressLine *line = argument;
    int64_t start_us = g_get_monotonic_time();
    int width = 0;
    struct pollfd stop = {line->stop_fd, POLLIN, 0};
    for (int wait_ms = DELAY_MS; poll(&stop, 1, wait_ms) <= 0; wait_ms = INTERVAL_MS) {
        Progress progress = progress_now();
        pid_t foreground = tcgetpgrp(STDERR_FILENO);
        if (!progress.activity || (foreground > 0 && foreground != getpgrp()))
            continue;
        g_autofree char *text = describe(progress, g_get_monotonic_time() - start_us);
        width = MAX(width, (int)strlen(text));
        fprintf(stderr, "\r%-*s", width, text);
    }
    if (width)
        fprintf(stderr, "\r%*s\r", width, "");
    return NULL;
}

ProgressLine *progress_line_start(void)
{
    progress_begin(NULL, 0);
    int stop_fd = !is_disabled && isatty(STDERR_FILENO) ? eventfd(0, EFD_CLOEXEC) : -1;
    if (stop_fd < 0)
        return NULL;
    g_autofree ProgressLine *line = g_new(ProgressLine, 1);
    line->stop_fd = stop_fd;
    if (pthread_create(&line->thread, NULL, show, line) == 0)
        return g_steal_pointer(&line);
    close(stop_fd);
    return NULL;
}

void progress_line_stop(ProgressLine *line)
{
    eventfd_write(line->stop_fd, 1);
    pthread_join(line->thread, NULL);
    close(line->stop_fd);
    g_free(line);
}

static ssize_t relay_write(void *cookie, const char *bytes, size_t size)
{
    Relay *relay = cookie;
    g_clear_pointer(&relay->line, progress_line_stop);
    return (ssize_t)fwrite(bytes, 1, size, relay->out);
}

static int relay_close(void *cookie)
{
    g_autofree Relay *relay = cookie;
    g_clear_pointer(&relay->line, progress_line_stop);
    return 0;
}

FILE *progress_line_until_output(ProgressLine *line, FILE *out)
{
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){line, out};
    FILE *stream = fopencookie(relay, "w",
                               (cookie_io_functions_t){.write = relay_write, .close = relay_close});
    if (!stream)
        g_error("out of memory");
    return stream;
}
