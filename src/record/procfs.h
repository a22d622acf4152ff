/* What /proc says of a process. Any of it may be refused, or gone by the time that we ask. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What the kernel appends to the path of a file that has been removed. */
#define PROCFS_DELETED " (deleted)"

/* 0 if unknown. */
uint32_t procfs_parent(uint32_t pid);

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

/* The same for one thread, until it is gone. */
bool procfs_thread_run_time(uint32_t pid, uint32_t tid, int64_t *run_ns);
