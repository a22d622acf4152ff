#include "trace/schema.h"

typedef enum {
    NONE,
    U32,
    U64,
    TIME,
    TEXT,
    STRING_ID,
    FRAME_ID,
    STACK_ID
} FieldType;

typedef struct {
    uint8_t type;
    uint8_t offset;
} Field;

enum {
    MAX_FIELDS = 18
};

// clang-format off
#define F(type, member) {type, offsetof(TraceRecord, member)}

#define WAIT_FIELDS \
    F(U32, wait.thread), F(TIME, wait.time_ns), F(U64, wait.duration_ns), F(U32, wait.count), \
    F(STACK_ID, wait.stack), F(U32, wait.evidence), F(U32, wait.cause), F(STRING_ID, wait.call), \
    F(STRING_ID, wait.object), F(U32, wait.holder_tid), F(U64, wait.held_at_ns)

static const Field SCHEMA[TRACE_KIND_LIMIT][MAX_FIELDS + 1] = {
    [TRACE_SEGMENT] = {F(U32, segment.index), F(TIME, segment.time_ns)},
    [TRACE_SETTINGS] = {
        F(U64, settings.start_unix_ns), F(TEXT, settings.command),
        F(TEXT, settings.recorder_version), F(U32, settings.cpu_source),
        F(U32, settings.frequency_hz), F(U32, settings.heap_mode),
        F(U64, settings.heap_interval_bytes), F(U32, settings.wait_source),
        F(U32, settings.is_attached), F(U64, settings.memory_interval_ns),
        F(U64, settings.stats_interval_ns), F(U64, settings.stats_interval_bytes),
        F(TEXT, settings.stats_options)},
    [TRACE_STRING] = {F(TEXT, string)},
    [TRACE_MODULE] = {
        F(U32, module.key), F(U32, module.kind), F(TEXT, module.path), F(TEXT, module.build_id)},
    [TRACE_FRAME] = {F(U32, frame.module), F(U64, frame.address)},
    [TRACE_STACK] = {F(STACK_ID, stack.callers), F(FRAME_ID, stack.frame)},
    [TRACE_SYMBOL] = {
        F(FRAME_ID, symbol.frame), F(U32, symbol.depth), F(STRING_ID, symbol.function),
        F(STRING_ID, symbol.system_name), F(STRING_ID, symbol.file), F(U32, symbol.line),
        F(U32, symbol.function_line), F(U64, symbol.function_start)},
    [TRACE_PROCESS] = {
        F(U32, process.key), F(TIME, process.time_ns), F(U32, process.pid),
        F(U32, process.parent_pid)},
    [TRACE_PROGRAM] = {
        F(U32, program.process), F(TIME, program.time_ns), F(U32, program.is_exec),
        F(TEXT, program.command)},
    [TRACE_PROCESS_END] = {
        F(U32, process_end.process), F(TIME, process_end.time_ns), F(U32, process_end.ending),
        F(U32, process_end.code)},
    [TRACE_THREAD] = {
        F(U32, thread.key), F(U32, thread.process), F(TIME, thread.time_ns), F(U32, thread.tid)},
    [TRACE_THREAD_NAME] = {F(U32, thread_name.thread), F(TEXT, thread_name.name)},
    [TRACE_THREAD_END] = {F(U32, thread_end.thread), F(TIME, thread_end.time_ns)},
    [TRACE_CPU_SAMPLE] = {
        F(U32, cpu_sample.thread), F(TIME, cpu_sample.time_ns), F(STACK_ID, cpu_sample.stack),
        F(U32, cpu_sample.count), F(U64, cpu_sample.cpu_ns)},
    [TRACE_HEAP_START] = {
        F(U32, heap_start.process), F(TIME, heap_start.time_ns), F(U64, heap_start.next_serial),
        F(U32, heap_start.inherited_from)},
    [TRACE_HEAP_CARRIED] = {
        F(U32, heap_carried.process), F(U64, heap_carried.serial), F(TIME, heap_carried.time_ns),
        F(U64, heap_carried.size_bytes), F(STACK_ID, heap_carried.stack),
        F(U32, heap_carried.thread), F(U32, heap_carried.tid)},
    [TRACE_LOSS] = {F(TIME, loss.time_ns), F(U32, loss.kind), F(U64, loss.count)},
    [TRACE_WARNING] = {F(TIME, warning.time_ns), F(U32, warning.subject), F(TEXT, warning.text)},
    [TRACE_WATERMARK] = {F(TIME, watermark_ns)},
    [TRACE_END] = {F(TIME, end.time_ns), F(U64, end.user_ns), F(U64, end.system_ns)},
    [TRACE_WAIT] = {WAIT_FIELDS},
    [TRACE_WAIT_OPEN] = {WAIT_FIELDS},
    [TRACE_MEMORY] = {
        F(U32, memory.process), F(TIME, memory.time_ns), F(U64, memory.anonymous_bytes),
        F(U64, memory.file_bytes), F(U64, memory.shared_bytes), F(U64, memory.swap_bytes),
        F(U64, memory.peak_rss_bytes), F(U32, memory.thread_count), F(U32, memory.threads_started)},
    [TRACE_TICK] = {
        F(TIME, tick.time_ns), F(U32, tick.reasons), F(U32, tick.stack_count),
        F(U64, tick.stack_bytes), F(U64, tick.recorder_rss_bytes)},
    [TRACE_BLOCK_ABSENT] = {F(U64, block_absent.serial), F(U64, block_absent.absent_bytes)},
    [TRACE_MAPPING] = {
        F(U64, mapping.serial), F(U64, mapping.size_bytes), F(U64, mapping.resident_bytes),
        F(U64, mapping.mapped_ns), F(STACK_ID, mapping.stack), F(U32, mapping.thread),
        F(U32, mapping.tid), F(U32, mapping.backing)},
    [TRACE_PIN] = {
        F(STACK_ID, pin.stack), F(U64, pin.span_bytes), F(U64, pin.live_bytes),
        F(U64, pin.error_bytes)},
    [TRACE_LEDGER] = {
        F(U32, ledger.process), F(TIME, ledger.time_ns), F(U32, ledger.starts_afresh),
        F(U32, ledger.sees_heap), F(U32, ledger.sees_mappings), F(U64, ledger.rss_bytes),
        F(U64, ledger.pss_bytes), F(U64, ledger.heap_live_bytes), F(U64, ledger.heap_free_bytes),
        F(U64, ledger.mapped_bytes), F(U64, ledger.stacks_bytes), F(U64, ledger.files_bytes),
        F(U64, ledger.shared_bytes), F(U64, ledger.profiler_bytes),
        F(U64, ledger.heap_error_bytes), F(U64, ledger.padding_bytes), F(U64, ledger.static_bytes),
        F(U64, ledger.gc_heap_bytes)},
    [TRACE_MARK] = {F(TIME, mark.time_ns), F(U32, mark.kind), F(TEXT, mark.text)},
    [TRACE_ZONE_OPEN] = {
        F(U32, zone_event.thread), F(U32, zone_event.fiber), F(TIME, zone_event.time_ns),
        F(FRAME_ID, zone_event.site)},
    [TRACE_ZONE_NOTE] = {
        F(U32, zone_note.thread), F(U32, zone_note.fiber), F(TIME, zone_note.time_ns),
        F(U32, zone_note.has_value), F(U64, zone_note.value), F(TEXT, zone_note.text)},
    [TRACE_FRAME_MARK] = {
        F(U32, frame_mark.thread), F(TIME, frame_mark.time_ns), F(STRING_ID, frame_mark.series)},
    [TRACE_PLOT] = {
        F(U32, plot.thread), F(TIME, plot.time_ns), F(STRING_ID, plot.name), F(U64, plot.bits)},
    [TRACE_FIBER] = {
        F(U32, fiber.thread), F(TIME, fiber.time_ns), F(U32, fiber.fiber),
        F(STRING_ID, fiber.name)},
    [TRACE_LABEL] = {
        F(U32, label.thread), F(TIME, label.time_ns), F(STRING_ID, label.key),
        F(TEXT, label.value)},
    [TRACE_MESSAGE] = {
        F(U32, message.thread), F(TIME, message.time_ns), F(U32, message.level),
        F(STACK_ID, message.stack), F(TEXT, message.text)},
    [TRACE_POOL_EVENT] = {
        F(U32, pool_event.process), F(STRING_ID, pool_event.pool), F(U32, pool_event.action),
        F(TIME, pool_event.time_ns), F(U64, pool_event.serial), F(U32, pool_event.thread),
        F(STACK_ID, pool_event.stack), F(U64, pool_event.size_bytes), F(U32, pool_event.tid),
        F(U32, pool_event.inherited_from)},
    [TRACE_COLLECTOR] = {
        F(U32, collector.key), F(U32, collector.process), F(TIME, collector.time_ns),
        F(U32, collector.knowledge), F(TEXT, collector.name), F(TEXT, collector.version),
        F(TEXT, collector.note)},
    [TRACE_COLLECTION] = {
        F(U32, collection.collector), F(U32, collection.thread), F(TIME, collection.time_ns),
        F(U64, collection.duration_ns), F(STACK_ID, collection.stack),
        F(U32, collection.is_shutdown), F(U64, collection.heap_bytes),
        F(U64, collection.phase_ns[0]), F(U64, collection.phase_ns[1]),
        F(U64, collection.phase_ns[2]), F(U64, collection.phase_ns[3])},
    [TRACE_GC_PAUSE] = {
        F(U32, gc_pause.collector), F(U32, gc_pause.thread), F(TIME, gc_pause.time_ns),
        F(U64, gc_pause.duration_ns), F(STACK_ID, gc_pause.stack), F(U32, gc_pause.is_shutdown)},
    [TRACE_GC_TOTALS] = {
        F(U32, gc_totals.collector), F(TIME, gc_totals.time_ns), F(U64, gc_totals.collections),
        F(U64, gc_totals.total_ns), F(U64, gc_totals.pause_ns), F(U64, gc_totals.max_pause_ns),
        F(U64, gc_totals.heap_bytes), F(U64, gc_totals.max_heap_bytes),
        F(U64, gc_totals.phase_ns[0]), F(U64, gc_totals.phase_ns[1]), F(U64, gc_totals.phase_ns[2]),
        F(U64, gc_totals.phase_ns[3])},
    [TRACE_GC_ALLOC] = {
        F(U32, gc_alloc.collector), F(U32, gc_alloc.thread), F(TIME, gc_alloc.time_ns),
        F(STACK_ID, gc_alloc.stack), F(U64, gc_alloc.size_bytes)},
};
// clang-format on

void schema_encode(const TraceRecord *record, uint64_t *last_time_ns, Bytes *payload)
{
    size_t needed = payload->count;
    for (const Field *field = SCHEMA[record->kind]; field->type != NONE; field++) {
        const void *member = (const char *)record + field->offset;
        switch (field->type) {
        case TEXT: {
            const char *text = *(const char *const *)member;
            size_t size = strlen(text) + 1;
            vec_append(payload, text, size);
            break;
        }
        case TIME:
            varint_append(payload, delta_encode(last_time_ns, *(const uint64_t *)member));
            break;
        case U64:
            varint_append(payload, *(const uint64_t *)member);
            break;
        default:
            varint_append(payload, *(const uint32_t *)member);
        }
        if (field->type == TEXT || *vec_last(payload))
            needed = payload->count;
    }
    payload->count = needed; /* zeroes at the end go without saying */
}

static uint32_t largest_value(FieldType type, const SchemaCounts *counts)
{
    switch (type) {
    case STRING_ID:
        return counts->strings;
    case FRAME_ID:
        return counts->frames;
    case STACK_ID:
        return counts->stacks;
    default:
        return UINT32_MAX;
    }
}

bool schema_decode(Cursor payload, const SchemaCounts *counts, uint64_t *last_time_ns,
                   TraceRecord *record)
{
    for (const Field *field = SCHEMA[record->kind]; field->type != NONE; field++) {
        void *member = (char *)record + field->offset;
        bool present = cursor_left(&payload) > 0;
        if (field->type == TEXT) {
            *(const char **)member = present ? cursor_string(&payload) : "";
            continue;
        }

        uint64_t value = present ? cursor_varint(&payload) : 0;
        if (field->type == U64) {
            *(uint64_t *)member = value;
        } else if (field->type == TIME) {
            *(uint64_t *)member = delta_decode(last_time_ns, value);
            if (*last_time_ns >= TRACE_VALUE_LIMIT)
                return false;
        } else {
            *(uint32_t *)member = (uint32_t)value;
            if (value > largest_value(field->type, counts))
                return false;
        }
    }
    return !payload.failed;
}
