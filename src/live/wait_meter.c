#include "live/wait_meter.h"

#include "model/value_limit.h"

typedef struct {
    int64_t start_ns;
    WaitPart untold;
} OpenWait;

struct WaitMeter {
    WaitPartSink sink;
    void *context;
    GHashTable *open; /* of OpenWait, by thread key */
    int64_t start_ns; /* of the first segment; -1 before it */
};

WaitMeter *wait_meter_new(WaitPartSink sink, void *context)
{
    WaitMeter *meter = g_new(WaitMeter, 1);
    *meter = (WaitMeter){sink, context, g_hash_table_new_full(NULL, NULL, NULL, g_free), -1};
    return meter;
}

void wait_meter_free(WaitMeter *meter)
{
    g_hash_table_unref(meter->open);
    g_free(meter);
}

static void tell_until(const WaitMeter *meter, WaitPart *untold, int64_t time_ns)
{
    untold->to_ns = MAX(time_ns, untold->from_ns);
    meter->sink(meter->context, untold);
    untold->from_ns = untold->to_ns;
    untold->count = 0;
}

static void end_open(WaitMeter *meter, ThreadKey thread, int64_t time_ns)
{
    OpenWait *open = g_hash_table_lookup(meter->open, GUINT_TO_POINTER(thread.number));
    if (!open)
        return;
    tell_until(meter, &open->untold, time_ns);
    g_hash_table_remove(meter->open, GUINT_TO_POINTER(thread.number));
}

static void add_wait(WaitMeter *meter, const TraceWait *wait, StackId stack, bool is_open)
{
    WaitPart untold = {.from_ns = MAX(wait->time_ns, meter->start_ns),
                       .count = wait->time_ns < meter->start_ns ? 0 : wait->count,
                       .cause = MIN(wait->cause, WAIT_OTHER),
                       .stack = stack};
    void *key = GUINT_TO_POINTER(wait->thread.number);
    const OpenWait *replaced = g_hash_table_lookup(meter->open, key);
    if (replaced && replaced->start_ns == wait->time_ns) {
        untold.from_ns = replaced->untold.from_ns;
        untold.count = replaced->untold.count;
        g_hash_table_remove(meter->open, key);
    }
    if (!is_open) {
        tell_until(meter, &untold, wait->time_ns + (int64_t)MIN(wait->duration_ns, VALUE_LIMIT));
        return;
    }
    end_open(meter, wait->thread, wait->time_ns);
    OpenWait open = {wait->time_ns, untold};
    g_hash_table_insert(meter->open, key, g_memdup2(&open, sizeof open));
}

void wait_meter_advance(WaitMeter *meter, int64_t time_ns)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, meter->open);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        OpenWait *open = value;
        if (time_ns > open->untold.from_ns)
            tell_until(meter, &open->untold, time_ns);
    }
}

void wait_meter_add(WaitMeter *meter, const StackTable *table, const TraceRecord *record)
{
    switch (record->kind) {
    case TRACE_SEGMENT:
        if (meter->start_ns < 0)
            meter->start_ns = record->segment.time_ns;
        break;
    case TRACE_WAIT:
    case TRACE_WAIT_OPEN:
        add_wait(meter, &record->wait, stack_table_resolve(table, record->wait.stack),
                 record->kind == TRACE_WAIT_OPEN);
        break;
    case TRACE_THREAD_END:
        end_open(meter, record->thread_end.thread, record->thread_end.time_ns);
        break;
    case TRACE_WATERMARK:
        wait_meter_advance(meter, record->watermark_ns);
        break;
    default:
        break;
    }
}

void wait_meter_move(WaitMeter *meter, StackMove *move)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, meter->open);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        OpenWait *open = value;
        open->untold.stack = stack_move(move, open->untold.stack);
    }
}
