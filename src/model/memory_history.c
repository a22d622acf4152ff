#include "model/memory_history.h"

void memory_history_clear(MemoryHistory *history)
{
    vec_clear(&history->readings);
    vec_clear(&history->audits);
    vec_clear(&history->absences);
    vec_clear(&history->mappings);
    vec_clear(&history->pins);
}

Readings memory_history_readings(const MemoryHistory *history, int64_t from_ns, int64_t to_ns)
{
    size_t first = vec_partition_point(&history->readings, at, at->counters.time_ns < from_ns);
    size_t end = vec_partition_point(&history->readings, at, at->counters.time_ns < to_ns);
    return first < end ? (Readings){history->readings.items + first, end - first} : (Readings){0};
}

Audits memory_history_audits(const MemoryHistory *history, int64_t from_ns, int64_t to_ns)
{
    size_t first = vec_partition_point(&history->audits, at, at->ledger.time_ns < from_ns);
    size_t end = vec_partition_point(&history->audits, at, at->ledger.time_ns < to_ns);
    return first < end ? (Audits){history->audits.items + first, end - first} : (Audits){0};
}

MemoryLevel memory_history_last_level(const MemoryHistory *history, int64_t time_ns)
{
    MemoryLevel level = {0};
    Readings readings = memory_history_readings(history, 0, time_ns);
    if (readings.count) {
        const Reading *reading = vec_last(&readings);
        level = (MemoryLevel){true, reading->counters.time_ns, reading_rss_bytes(reading)};
    }
    Audits audits = memory_history_audits(history, level.time_ns, time_ns);
    if (audits.count) {
        const TraceLedger *ledger = &vec_last(&audits)->ledger;
        level = (MemoryLevel){true, ledger->time_ns, (int64_t)ledger->rss_bytes};
    }
    return level;
}

void memory_draft_reset(MemoryDraft *draft)
{
    vec_clear(&draft->absences);
    vec_clear(&draft->mappings);
    vec_clear(&draft->pins);
}
