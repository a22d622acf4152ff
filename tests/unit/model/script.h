/* Writes the trace of an imaginary run, and reads it back.
 *
 * Process n has the key n, the pid 100 + n, and one thread with the same numbers. Stacks are
 * written "main;work", and each name is a function of one module. */
#pragma once

#include "../base/testing.h"

#include "base/units.h"
#include "model/profile_select.h"
#include "report/json.h"
#include "report/report.h"
#include "trace/tables.h"

enum {
    SCRIPT_MAX_PROCESSES = 1100
};

typedef struct {
    int fd;
    TraceTables tables;
    TraceSettings settings;
    uint32_t segment_count;
    uint64_t segment_offset; /* where the last one starts */
    int64_t now_ns;          /* each event takes 1 ns */
    uint64_t next_serial[SCRIPT_MAX_PROCESSES];
    Recording *recording;
} Script;

/* With process 1 running. An `interval_bytes` of 0 makes the heap exact. */
Script *script_new(uint64_t interval_bytes);
void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

#define script_write(script, ...) trace_write((script)->tables.writer, &(TraceRecord){__VA_ARGS__})

/* Opens a segment, and declares no process. */
void script_segment(Script *script);
void script_declare(Script *script, uint32_t process, uint32_t parent, int64_t start_ns);
StackId script_stack(Script *script, const char *path);

void script_fork(Script *script, uint32_t parent, uint32_t child);
void script_exec(Script *script, uint32_t process);
void script_exit(Script *script, uint32_t process);
void script_sample(Script *script, uint32_t process, const char *path, uint64_t cpu_ns);
uint64_t script_allocate(Script *script, uint32_t process, const char *path, uint64_t size_bytes);
void script_release(Script *script, uint32_t process, uint64_t serial);
void script_end(Script *script);

/* A cheap reading of process 1, all of it anonymous, and the tick that follows. */
void script_tick(Script *script, uint32_t reasons, uint64_t rss_bytes);

/* A detailed reading is any of the first three, and then a ledger that sees everything. */
void script_absent(Script *script, uint64_t serial, uint64_t absent_bytes);
void script_map(Script *script, uint32_t process, const char *path, TraceMapping mapping);
void script_pin(Script *script, const char *path, uint64_t span_bytes, uint64_t live_bytes,
                uint64_t error_bytes);
void script_ledger(Script *script, uint32_t process, TraceLedger ledger);

void script_mark(Script *script, MarkKind kind, int64_t time_ns);

/* Each reads what has been written so far. The script owns the result, until the next reading. */
Recording *script_read(Script *script, GError **error);
Recording *script_read_last_segment(Script *script);

Profile *script_profile(Recording *recording, Measure measure, Filter filter);
Estimate script_total(Recording *recording, Measure measure, Filter filter);

/* The profile as folded stacks must be exactly this. */
void assert_folded(Recording *recording, Measure measure, Filter filter, const char *expected);

typedef void (*Report)(const Selection *selection, const ReportOptions *options, FILE *out);

/* What a report on the whole recording writes. The caller frees it. */
char *script_report(Report report, Recording *recording, bool json);
json_t *script_json(Report report, Recording *recording);

/* `expected` is compact, with sorted keys and single quotes. */
void assert_json(const json_t *value, const char *expected);

#define RANGE(from, to) ((Filter){.from_ns = (from), .to_ns = (to)})
#define ONLY(process) ((Filter){.to_ns = TIME_NEVER, .pid = 100 + (process)})
