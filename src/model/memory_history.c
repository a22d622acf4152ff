#include "model/memory_history.h"

void memory_history_clear(MemoryHistory *history)
{
    vec_clear(&history->readings);
    vec_clear(&history->audits);
    vec_clear(&history->absences);
    vec_clear(&history->mappings);
    vec_clear(&history->pins);
}

size_t memory_history_readings_before(const MemoryHistory *history, int64_t time_ns)
{
    return vec_partition_point(&history->readings, reading, reading->counters.time_ns < time_ns);
}

size_t memory_history_audits_before(const MemoryHistory *history, int64_t time_ns)
{
    return vec_partition_point(&history->audits, audit, audit->ledger.time_ns < time_ns);
}

MemoryLevel memory_history_last_level(const MemoryHistory *history, int64_t time_ns)
{
    MemoryLevel level = {0};
    size_t count = memory_history_readings_before(history, time_ns);
    if (count) {
        const Reading *reading = &history->readings.items[count - 1];
        level = (MemoryLevel){true, reading->counters.time_ns, reading_rss_bytes(reading)};
    }
    count = memory_history_audits_before(history, time_ns);
    const TraceLedger *ledger = count ? &history->audits.items[count - 1].ledger : NULL;
    if (ledger && ledger->time_ns >= level.time_ns)
        level = (MemoryLevel){true, ledger->time_ns, (int64_t)ledger->rss_bytes};
    return level;
}

void memory_draft_reset(MemoryDraft *draft)
{
    vec_clear(&draft->absences);
    vec_clear(&draft->mappings);
    vec_clear(&draft->pins);
}
