/* What /proc says of a process. Any of it may be refused, or gone by the time that we ask. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What the kernel appends to the path of a file that has been removed. */
#define PROCFS_DELETED " (deleted)"

/* 0 if unknown. */
uint32_t procfs_parent(uint32_t pid);
uint32_t procfs_thread_group(uint32_t tid);
uint64_t procfs_start_unix_ns(uint32_t pid);
char procfs_thread_state(uint32_t pid, uint32_t tid); /* 'R', 'S', 'D' and so on */

/* The status that wait() would give for a zombie. False if there is no such process. */
bool procfs_wait_status(uint32_t pid, int *wait_status);

/* Asleep or stopped, and not runnable, a zombie or gone. */
bool procfs_thread_is_blocked(uint32_t pid, uint32_t tid);

/* An array of uint32_t. */
GArray *procfs_threads(uint32_t pid);

/* Reads a short file of a thread's folder with the fewest calls, and ends it with a NUL. */
bool procfs_read_thread_file(uint32_t pid, uint32_t tid, const char *name, char *text, size_t size);

/* Returns how much of the memory could be read. */
size_t procfs_read_memory(uint32_t tid, uint64_t address, void *into, size_t size);

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool is_executable;
    bool is_writable;
    bool is_shared;
    const char *path;
} ProcfsMapping;

/* The text of the mappings, or NULL. */
char *procfs_maps(uint32_t pid);

/* Takes the next line off that text, which `path` then points into. */
bool procfs_next_mapping(char **rest, ProcfsMapping *mapping);

typedef struct {
    uint64_t anonymous_bytes;
    uint64_t file_bytes;
    uint64_t shared_bytes;
    uint64_t swap_bytes;
    uint64_t peak_rss_bytes;
    uint32_t thread_count;
} ProcfsMemory;

/* The kernel's counters, which take no lock of the process's. False once it has no memory. */
bool procfs_memory(uint32_t pid, ProcfsMemory *memory);

/* Cheaper still. 0 if unknown. */
uint64_t procfs_rss_bytes(uint32_t pid);

/* A thread through which the process's memory can be seen: the first, unless that has ended ahead
 * of the others. 0 if there is none. */
uint32_t procfs_thread_with_memory(uint32_t pid);

/* False for a process that is gone, a zombie, or on its way to being one. */
bool procfs_is_alive(uint32_t pid);

/* NULL if unknown. */
char *procfs_executable(uint32_t pid);
char *procfs_thread_name(uint32_t pid, uint32_t tid);

/* The path of the file that is mapped at an address, or NULL. */
char *procfs_mapped_path(uint32_t pid, uint64_t address);

/* True if an agent's shared memory is among the mappings. */
bool procfs_has_agent(uint32_t pid);

/* Our id for the thread that calls itself `inner_tid` in a nested PID namespace, or 0. */
uint32_t procfs_outer_tid(uint32_t pid, uint32_t inner_tid);

/* The number in /proc/sys/kernel/NAME. */
int64_t procfs_kernel_setting(const char *name, int64_t if_unknown);

/* The CPU time of all threads that the process has had. False once it has been reaped. */
bool procfs_cpu_time(uint32_t pid, int64_t *cpu_ns);

typedef struct {
    int64_t run_ns;
    int64_t queued_ns;
    int64_t slices; /* how often it was given a CPU */
} SchedulerCounts;

/* False, with zeroes, for a thread that is gone or has yet to run. */
bool procfs_thread_counts(uint32_t pid, uint32_t tid, SchedulerCounts *counts);
