#include "record/procfs.h"

#include "base/units.h"
#include "channel/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

G_GNUC_PRINTF(1, 2) static char *read_file(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *path = g_strdup_vprintf(format, args);
    va_end(args);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* The last number on a line of a status file, or 0. */
static uint32_t status_number(const char *status, const char *label)
{
    const char *line = status ? strstr(status, label) : NULL;
    if (!line)
        return 0;
    const char *tab = memrchr(line, '\t', strcspn(line + 1, "\n") + 1);
    return tab ? (uint32_t)strtoul(tab, NULL, 10) : 0;
}

uint32_t procfs_parent(uint32_t pid)
{
    g_autofree char *status = read_file("/proc/%u/status", pid);
    return status_number(status, "\nPPid:");
}

bool procfs_is_alive(uint32_t pid)
{
    enum {
        FLAGS_FIELD = 7,
        PF_EXITING = 4
    }; /* counted from the end of the name */
    g_autofree char *stat = read_file("/proc/%u/stat", pid);
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (int i = 0; field && i < FLAGS_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && !(strtoul(field, NULL, 10) & PF_EXITING);
}

char *procfs_executable(uint32_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid);
    char *path = g_file_read_link(link, NULL);
    if (path && g_str_has_suffix(path, PROCFS_DELETED))
        path[strlen(path) - strlen(PROCFS_DELETED)] = '\0';
    return path;
}

char *procfs_thread_name(uint32_t pid, uint32_t tid)
{
    char *name = read_file("/proc/%u/task/%u/comm", pid, tid);
    return name ? g_strchomp(name) : NULL;
}

char *procfs_mapped_path(uint32_t pid, uint64_t address)
{
    g_autofree char *maps = read_file("/proc/%u/maps", pid);
    for (char *rest = maps, *line; (line = strsep(&rest, "\n")) && *line;) {
        uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
        if (address >= start && address < end)
            return g_strdup(strchr(line, '/'));
    }
    return NULL;
}

bool procfs_has_agent(uint32_t pid)
{
    g_autofree char *maps = read_file("/proc/%u/maps", pid);
    return maps && strstr(maps, "/memfd:" CHANNEL_MEMORY_NAME);
}

uint32_t procfs_outer_tid(uint32_t pid, uint32_t inner_tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        g_autofree char *status = read_file("%s/%s/status", path, name);
        if (status_number(status, "\nNSpid:") == inner_tid)
            return (uint32_t)strtoul(name, NULL, 10);
    }
    return 0;
}

int64_t procfs_kernel_setting(const char *name, int64_t if_unknown)
{
    g_autofree char *text = read_file("/proc/sys/kernel/%s", name);
    return text ? strtoll(text, NULL, 10) : if_unknown;
}

bool procfs_cpu_time(uint32_t pid, int64_t *cpu_ns)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid((pid_t)pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return false;
    *cpu_ns = used.tv_sec * NS_PER_SECOND + used.tv_nsec;
    return true;
}

bool procfs_thread_run_time(uint32_t pid, uint32_t tid, int64_t *run_ns)
{
    g_autofree char *counts = read_file("/proc/%u/task/%u/schedstat", pid, tid);
    *run_ns = counts ? strtoll(counts, NULL, 10) : 0;
    return *run_ns > 0;
}
