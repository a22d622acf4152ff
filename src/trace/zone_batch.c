#include "trace/zone_batch.h"

/* An event's first fact is its site, shifted left to make room for this. */
enum {
    HAS_OWNER = 1, /* its thread and fiber follow, because they differ from the last event's */
    FLAG_BITS = 1,
    OWNER_FACTS = 2,
};

void zone_batch_add(ZoneBatch *batch, ThreadKey thread, uint32_t fiber, const ZoneStep *steps,
                    size_t count)
{
    if (!count)
        return;
    vec_reserve(&batch->columns.times, count * VARINT_MAX_BYTES);
    vec_reserve(&batch->columns.facts, (count + OWNER_FACTS) * VARINT_MAX_BYTES);
    uint8_t *times = batch->columns.times.items + batch->columns.times.count;
    uint8_t *facts = batch->columns.facts.items + batch->columns.facts.count;
    uint64_t time_ns = batch->last.time_ns;
    const ZoneStep *step = steps;

    if (thread.number != batch->last.thread.number || fiber != batch->last.fiber) {
        times = varint_put(times, delta_encode(&time_ns, (uint64_t)step->time_ns));
        facts = varint_put(facts, (uint64_t)step->site.index << FLAG_BITS | HAS_OWNER);
        facts = varint_put(varint_put(facts, thread.number), fiber);
        step++;
    }
    for (; step < steps + count; step++) {
        times = varint_put(times, delta_encode(&time_ns, (uint64_t)step->time_ns));
        facts = varint_put(facts, (uint64_t)step->site.index << FLAG_BITS);
    }
    batch->columns.times.count = (size_t)(times - batch->columns.times.items);
    batch->columns.facts.count = (size_t)(facts - batch->columns.facts.items);
    batch->last = (ZoneBatchState){time_ns, thread, fiber};
}

void zone_batch_take(ZoneBatch *batch, Bytes *payload)
{
    columns_take(&batch->columns, payload);
    batch->last = (ZoneBatchState){0};
}

bool zone_batch_next(ZoneBatchReader *reader, const SchemaCounts *counts, TraceZoneEvent *event)
{
    ZoneBatchState *last = &reader->last;
    Cursor *facts = &reader->columns.facts;
    delta_decode(&last->time_ns, cursor_varint(&reader->columns.times));

    uint64_t head = cursor_varint(facts);
    if (head & HAS_OWNER) {
        last->thread.number = (uint32_t)cursor_varint(facts);
        last->fiber = (uint32_t)cursor_varint(facts);
    }
    *event = (TraceZoneEvent){.thread = last->thread,
                              .fiber = last->fiber,
                              .time_ns = (int64_t)last->time_ns,
                              .site = {(uint32_t)(head >> FLAG_BITS)}};
    return !reader->columns.times.failed && !facts->failed && head >> FLAG_BITS <= counts->frames &&
           last->time_ns < TRACE_VALUE_LIMIT;
}
