#include "record/procfs.h"

#include "base/units.h"
#include "channel/memory.h"
#include "channel/stamp.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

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

uint32_t procfs_thread_group(uint32_t tid)
{
    g_autofree char *status = read_file("/proc/%u/status", tid);
    return status_number(status, "\nTgid:");
}

/* A field of a stat file, numbered as in proc(5), or "". The name before it may hold anything. */
static const char *stat_field(const char *stat, int number)
{
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (int i = 2; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : "";
}

uint64_t procfs_start_unix_ns(uint32_t pid)
{
    /* The process's own file sums over all of its threads. */
    g_autofree char *stat = read_file("/proc/%u/task/%u/stat", pid, pid);
    uint64_t ticks = strtoull(stat_field(stat, 22), NULL, 10);
    uint64_t boot_unix_ns = stamp_clock_ns(CLOCK_REALTIME) - stamp_clock_ns(CLOCK_BOOTTIME);
    return stat ? boot_unix_ns + ticks * (uint64_t)(NS_PER_SECOND / sysconf(_SC_CLK_TCK)) : 0;
}

char procfs_thread_state(uint32_t pid, uint32_t tid)
{
    g_autofree char *stat = read_file("/proc/%u/task/%u/stat", pid, tid);
    return *stat_field(stat, 3);
}

bool procfs_wait_status(uint32_t pid, int *wait_status)
{
    g_autofree char *stat = read_file("/proc/%u/task/%u/stat", pid, pid);
    *wait_status = (int)strtol(stat_field(stat, 52), NULL, 10);
    return stat != NULL;
}

bool procfs_thread_is_blocked(uint32_t pid, uint32_t tid)
{
    char state = procfs_thread_state(pid, tid);
    return state && !strchr("RZX", state);
}

static uint64_t resident_pages(uint32_t pid, uint32_t tid)
{
    char text[128] = "";
    procfs_read_thread_file(pid, tid, "statm", text, sizeof text);
    return strtoull(strchrnul(text, ' '), NULL, 10);
}

uint32_t procfs_thread_with_memory(uint32_t pid)
{
    if (resident_pages(pid, pid))
        return pid;
    g_autoptr(GArray) tids = procfs_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        if (resident_pages(pid, g_array_index(tids, uint32_t, i)))
            return g_array_index(tids, uint32_t, i);
    }
    return 0;
}

uint64_t procfs_rss_bytes(uint32_t pid)
{
    uint64_t pages = resident_pages(pid, pid);
    return (pages ? pages : resident_pages(pid, procfs_thread_with_memory(pid))) *
           (uint64_t)getpagesize();
}

static uint64_t status_bytes(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, 10) * KIB : 0;
}

bool procfs_memory(uint32_t pid, ProcfsMemory *memory)
{
    g_autofree char *status = read_file("/proc/%u/task/%u/status", pid, pid);
    if (status && !strstr(status, "\nVmRSS:")) {
        g_free(status);
        status = read_file("/proc/%u/task/%u/status", pid, procfs_thread_with_memory(pid));
    }
    if (!status || !strstr(status, "\nVmRSS:"))
        return false;
    *memory = (ProcfsMemory){
        .anonymous_bytes = status_bytes(status, "\nRssAnon:"),
        .file_bytes = status_bytes(status, "\nRssFile:"),
        .shared_bytes = status_bytes(status, "\nRssShmem:"),
        .swap_bytes = status_bytes(status, "\nVmSwap:"),
        .peak_rss_bytes = status_bytes(status, "\nVmHWM:"),
        .thread_count = status_number(status, "\nThreads:"),
    };
    return true;
}

bool procfs_is_alive(uint32_t pid)
{
    enum {
        PF_EXITING = 4
    };
    g_autofree char *stat = read_file("/proc/%u/stat", pid);
    return stat && !(strtoul(stat_field(stat, 9), NULL, 10) & PF_EXITING);
}

GArray *procfs_threads(uint32_t pid)
{
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        uint32_t tid = (uint32_t)strtoul(name, NULL, 10);
        g_array_append_val(tids, tid);
    }
    return tids;
}

bool procfs_read_thread_file(uint32_t pid, uint32_t tid, const char *name, char *text, size_t size)
{
    char path[64];
    g_snprintf(path, sizeof path, "/proc/%u/task/%u/%s", pid, tid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[MAX(length, 0)] = '\0';
    return length >= 0;
}

size_t procfs_read_memory(uint32_t tid, uint64_t address, void *into, size_t size)
{
    ssize_t count = process_vm_readv((pid_t)tid, &(struct iovec){into, size}, 1,
                                     &(struct iovec){(void *)address, size}, 1, 0);
    return (size_t)MAX(count, 0);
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

char *procfs_maps(uint32_t pid)
{
    return read_file("/proc/%u/maps", pid);
}

/* A line reads "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH". */
bool procfs_next_mapping(char **rest, ProcfsMapping *mapping)
{
    char *line = strsep(rest, "\n");
    if (!line || !*line)
        return false;
    mapping->start = strtoull(line, &line, 16);
    mapping->end = strtoull(line + 1, &line, 16);
    mapping->is_executable = line[3] == 'x';
    mapping->is_writable = line[2] == 'w';
    mapping->is_shared = line[4] == 's';
    mapping->offset = strtoull(line + strlen(" rwxp"), &line, 16);
    mapping->inode = strtoull(strchrnul(line + 1, ' '), &line, 10);
    mapping->path = line + strspn(line, " ");
    return true;
}

char *procfs_mapped_path(uint32_t pid, uint64_t address)
{
    g_autofree char *maps = procfs_maps(pid);
    ProcfsMapping mapping;
    for (char *rest = maps; procfs_next_mapping(&rest, &mapping);) {
        if (address >= mapping.start && address < mapping.end && *mapping.path == '/')
            return g_strdup(mapping.path);
    }
    return NULL;
}

bool procfs_has_agent(uint32_t pid)
{
    g_autofree char *maps = procfs_maps(pid);
    return maps && strstr(maps, "/memfd:" CHANNEL_MEMORY_NAME);
}

uint32_t procfs_outer_tid(uint32_t pid, uint32_t inner_tid)
{
    g_autoptr(GArray) tids = procfs_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        uint32_t tid = g_array_index(tids, uint32_t, i);
        g_autofree char *status = read_file("/proc/%u/task/%u/status", pid, tid);
        if (status_number(status, "\nNSpid:") == inner_tid)
            return tid;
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

bool procfs_thread_counts(uint32_t pid, uint32_t tid, SchedulerCounts *counts)
{
    char text[96] = "", *rest = text;
    procfs_read_thread_file(pid, tid, "schedstat", text, sizeof text);
    counts->run_ns = strtoll(rest, &rest, 10);
    counts->queued_ns = strtoll(rest, &rest, 10);
    counts->slices = strtoll(rest, &rest, 10);
    return counts->slices > 0;
}
