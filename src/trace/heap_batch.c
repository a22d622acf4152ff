#include "trace/heap_batch.h"

/* An event's first fact is its stack, shifted left to make room for these. */
enum {
    IS_FREE = 1,
    HAS_THREAD = 2, /* it differs from that of the event before */
    HAS_SERIAL = 4, /* an allocation's is not one more than that of the allocation before */
    FLAG_BITS = 3,
    MAX_FACTS = 4,
};

/* Works on copies, because the compiler must assume that a stored byte changes anything else. */
void heap_batch_add(HeapBatch *batch, const TraceHeapEvent *given)
{
    const TraceHeapEvent event = *given;
    HeapBatchState last = batch->last;
    vec_reserve(&batch->columns.times, VARINT_MAX_BYTES);
    vec_reserve(&batch->columns.facts, MAX_FACTS * VARINT_MAX_BYTES);
    uint8_t *const times = batch->columns.times.items, *const facts = batch->columns.facts.items;
    uint8_t *at = facts + batch->columns.facts.count;

    uint64_t step = delta_encode(&last.time_ns, (uint64_t)event.time_ns);
    batch->columns.times.count =
        (size_t)(varint_put(times + batch->columns.times.count, step) - times);

    uint64_t head = (uint64_t)event.stack.index << FLAG_BITS;
    if (event.thread.number != last.thread.number)
        head |= HAS_THREAD;
    if (event.is_free)
        head |= IS_FREE;
    else if (event.serial != last.allocated_serial + 1)
        head |= HAS_SERIAL;
    at = varint_put(at, head);

    if (head & HAS_THREAD)
        at = varint_put(at, event.thread.number);
    last.thread = event.thread;

    if (event.is_free) {
        at = varint_put(at, delta_encode(&last.freed_serial, event.serial));
    } else {
        if (head & HAS_SERIAL)
            at = varint_put(at, event.serial);
        last.allocated_serial = event.serial;
        at = varint_put(at, event.size_bytes);
    }
    batch->columns.facts.count = (size_t)(at - facts);
    batch->last = last;
}

void heap_batch_take(HeapBatch *batch, Bytes *payload)
{
    columns_take(&batch->columns, payload);
    batch->last = (HeapBatchState){0};
}

bool heap_batch_next(HeapBatchReader *reader, const SchemaCounts *counts, TraceHeapEvent *event)
{
    HeapBatchState *last = &reader->last;
    Cursor *facts = &reader->columns.facts;
    delta_decode(&last->time_ns, cursor_varint(&reader->columns.times));

    uint64_t head = cursor_varint(facts);
    if (head & HAS_THREAD)
        last->thread.number = (uint32_t)cursor_varint(facts);
    *event = (TraceHeapEvent){
        .thread = last->thread,
        .stack = {(uint32_t)(head >> FLAG_BITS)},
        .time_ns = (int64_t)last->time_ns,
        .is_free = head & IS_FREE,
    };

    if (event->is_free) {
        event->serial = delta_decode(&last->freed_serial, cursor_varint(facts));
    } else {
        event->serial = head & HAS_SERIAL ? cursor_varint(facts) : last->allocated_serial + 1;
        last->allocated_serial = event->serial;
        event->size_bytes = cursor_varint(facts);
    }
    return !reader->columns.times.failed && !facts->failed && head >> FLAG_BITS <= counts->stacks &&
           last->time_ns < TRACE_VALUE_LIMIT && event->size_bytes < TRACE_VALUE_LIMIT;
}
