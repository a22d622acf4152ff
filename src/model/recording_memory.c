#include "model/recording_memory.h"

#include "base/error.h"
#include "model/ledger.h"
#include "model/recording_keys.h"
#include "model/value_limit.h"

/* The limit is a power of two, so several sizes can be checked as their bitwise or. */
static bool check_sizes(uint64_t sizes, const char *what, GError **error)
{
    return sizes < VALUE_LIMIT || error_set(error, "%s is impossibly large", what);
}

static bool add_reading(Recording *recording, const TraceMemory *memory, GError **error)
{
    Process *process = recording_find_process(recording, memory->process, error);
    uint64_t sizes = memory->anonymous_bytes | memory->file_bytes | memory->shared_bytes |
                     memory->swap_bytes | memory->peak_rss_bytes;
    if (!process || !check_sizes(sizes, "a memory reading", error))
        return false;
    MemoryHistory *history = &process->memory;
    if (history->readings.count && memory->time_ns < vec_last(&history->readings)->counters.time_ns)
        return error_set(error, "the times of a process's memory readings fall");

    vec_push(&history->readings, (Reading){*memory, recording->ticks.count});
    recording_see_time(recording, memory->time_ns);
    return true;
}

static bool add_tick(Recording *recording, const TraceTick *tick, GError **error)
{
    if (!check_sizes(tick->stack_bytes | tick->recorder_rss_bytes, "the recorder's memory", error))
        return false;
    if (recording->ticks.count && tick->time_ns < vec_last(&recording->ticks)->time_ns)
        return error_set(error, "the times of its ticks fall");
    vec_push(&recording->ticks, *tick);
    recording_see_time(recording, tick->time_ns);
    return true;
}

static OwnMapping resolve_mapping(Recording *recording, uint32_t process,
                                  const TraceMapping *mapping)
{
    if (!mapping->size_bytes)
        return (OwnMapping){.serial = mapping->serial};
    uint32_t thread = recording_intern_thread(recording, mapping->thread, process, mapping->tid);
    return (OwnMapping){
        .serial = mapping->serial,
        .size_bytes = (int64_t)mapping->size_bytes,
        .resident_bytes = (int64_t)mapping->resident_bytes,
        .mapped_ns = (int64_t)MIN(mapping->mapped_ns, (uint64_t)TIME_LATEST),
        .origin = recording_intern_origin(recording, thread, mapping->stack),
        .backing = mapping->backing <= BACKING_SHARED ? mapping->backing : BACKING_ANONYMOUS,
    };
}

static void commit_draft(Recording *recording, Process *process)
{
    MemoryHistory *history = &process->memory;
    MemoryDraft *draft = &recording->draft;
    uint32_t index = recording_process_index(recording, process);
    vec_append(&history->absences, draft->absences.items, draft->absences.count);
    vec_each (mapping, &draft->mappings)
        vec_push(&history->mappings, resolve_mapping(recording, index, mapping));
    vec_each (pin, &draft->pins) {
        pin->stack = stack_table_resolve(&recording->stacks, pin->stack);
        vec_push(&history->pins, *pin);
    }
    memory_draft_reset(draft);
}

static const Heap *find_audited_heap(Recording *recording, const Process *process, int64_t time_ns)
{
    const Heap *heap = recording_find_heap_at(recording, process, time_ns);
    /* One from a checkpoint is older than it says. */
    return heap || process->exec_ns > time_ns ? heap : process->heap;
}

/* A ledger's time is the last instant that it covers, so the tick that called for it may be 1 ns
 * later. Others may have been written while the reading was under way. */
static size_t count_ticks_before(const Recording *recording, const TraceLedger *ledger)
{
    return vec_partition_point(&recording->ticks, tick, tick->time_ns <= ledger->time_ns + 1);
}

static bool add_ledger(Recording *recording, const TraceLedger *ledger, GError **error)
{
    Process *process = recording_find_process(recording, ledger->process, error);
    if (!process || !ledger_check(ledger, error))
        return false;
    MemoryHistory *history = &process->memory;
    const Audit *last = history->audits.count ? vec_last(&history->audits) : NULL;
    if (last && ledger->time_ns < last->ledger.time_ns)
        return error_set(error, "the times of a process's ledgers fall");

    Audit audit = {
        .ledger = *ledger,
        .heap = ledger->sees_heap ? find_audited_heap(recording, process, ledger->time_ns) : NULL,
        .is_whole = ledger->starts_afresh || process->start_ns >= recording->start_ns,
        .tick_count = count_ticks_before(recording, ledger),
        .first = {history->absences.count, history->mappings.count},
        .first_pin = history->pins.count,
    };
    if (last && !ledger->starts_afresh) {
        audit.is_whole = last->is_whole;
        audit.first = last->first;
    }
    commit_draft(recording, process);
    audit.end = (ChangeMark){history->absences.count, history->mappings.count};
    audit.end_pin = history->pins.count;
    vec_push(&history->audits, audit);
    recording_see_time(recording, ledger->time_ns);
    return true;
}

bool recording_add_memory(Recording *recording, const TraceRecord *record, GError **error)
{
    MemoryDraft *draft = &recording->draft;
    const TraceMapping *mapping = &record->mapping;
    const TracePin *pin = &record->pin;
    switch (record->kind) {
    case TRACE_MEMORY:
        return add_reading(recording, &record->memory, error);
    case TRACE_TICK:
        return add_tick(recording, &record->tick, error);
    case TRACE_BLOCK_ABSENT:
        vec_push(&draft->absences, record->block_absent);
        return check_sizes(record->block_absent.absent_bytes, "a block", error);
    case TRACE_MAPPING:
        vec_push(&draft->mappings, *mapping);
        return check_sizes(mapping->size_bytes | mapping->resident_bytes, "a mapping", error);
    case TRACE_PIN:
        vec_push(&draft->pins, *pin);
        return check_sizes(pin->span_bytes | pin->live_bytes | pin->error_bytes, "a pin", error);
    case TRACE_LEDGER:
        return add_ledger(recording, &record->ledger, error);
    default:
        g_assert_not_reached();
    }
}
