/* A viewer draws a counter's last value to the end of the trace, so those of memory are set to zero
 * when their process ends. */
#include "formats/chrome_counters.h"

#include "base/units.h"
#include "model/ledger.h"
#include "model/weight.h"
#include "model/zone_table.h"

#include <math.h>

/* Of the heap's changes in each such time, only the highest and the last are written. */
#define HEAP_STEP_NS NS_PER_MS

static bool is_in_range(const ChromeWriter *writer, int64_t time_ns)
{
    return time_ns >= writer->from_ns && time_ns <= writer->to_ns &&
           time_ns < writer->selection->to_ns;
}

static void write_plot(ChromeWriter *writer, const Series *series)
{
    vec_each (point, &series->points) {
        if (!is_in_range(writer, point->time_ns) || !isfinite(point->value) ||
            !selection_has_thread(writer->selection, point->thread))
            continue;
        chrome_counter(writer, chrome_thread_track(writer, point->thread), "plot", series->name,
                       point->time_ns);
        chrome_put_real(writer, "value", point->value);
    }
}

static void write_rss(ChromeWriter *writer, ChromeTrack track, int64_t time_ns, int64_t size_bytes)
{
    chrome_counter(writer, track, "memory", "RSS", time_ns);
    chrome_put_integer(writer, "bytes", size_bytes);
}

/* The rows that `ledger` measures: its own figures, or zeroes. */
static void write_ledger(ChromeWriter *writer, ChromeTrack track, int64_t time_ns,
                         const TraceLedger *ledger, bool is_gone)
{
    chrome_counter(writer, track, "memory", "Ledger", time_ns);
    for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++) {
        if (ledger_measures(ledger, row))
            chrome_put_integer(writer, ledger_key(row), is_gone ? 0 : ledger_bytes(ledger, row));
    }
}

static void write_memory(ChromeWriter *writer, uint32_t index)
{
    const Process *process = &writer->recording->processes.items[index];
    int64_t from_ns = writer->selection->from_ns, to_ns = writer->selection->to_ns;
    ChromeTrack track = chrome_process_track(writer, index);
    bool ends = is_in_range(writer, process->end_ns);

    Readings readings = memory_history_readings(&process->memory, from_ns, to_ns);
    vec_each (reading, &readings)
        write_rss(writer, track, reading->counters.time_ns, reading_rss_bytes(reading));
    if (readings.count && ends)
        write_rss(writer, track, process->end_ns, 0);

    Audits audits = memory_history_audits(&process->memory, from_ns, to_ns);
    vec_each (audit, &audits)
        write_ledger(writer, track, audit->ledger.time_ns, &audit->ledger, false);
    if (audits.count && ends)
        write_ledger(writer, track, process->end_ns, &vec_last(&audits)->ledger, true);
}

typedef struct {
    int64_t time_ns;
    int64_t size_bytes;
} Level;

typedef struct {
    ChromeWriter *writer;
    ChromeTrack track;
    Level last;
    Level highest; /* of the step that `last` is in */
} HeapCounter;

static void write_level(const HeapCounter *counter, Level level)
{
    const char *pool = counter->writer->selection->pool;
    chrome_counter(counter->writer, counter->track, "memory", pool ? pool : "Heap", level.time_ns);
    chrome_put_integer(counter->writer, "bytes", level.size_bytes);
}

static void finish_step(const HeapCounter *counter)
{
    if (counter->highest.size_bytes > counter->last.size_bytes)
        write_level(counter, counter->highest);
    write_level(counter, counter->last);
}

static int64_t weigh(const HeapCounter *counter, const Block *block)
{
    const Selection *selection = counter->writer->selection;
    return block && selection_has_block(selection, block)
               ? weight_of(selection->recording, block).bytes.value
               : 0;
}

static int64_t size_after(const HeapCounter *counter, int64_t change_bytes)
{
    Estimate size = {.value = counter->last.size_bytes};
    estimate_add(&size, (Estimate){.value = change_bytes});
    return size.value;
}

static void inherit(void *context, G_GNUC_UNUSED const Heap *holder, const Block *block)
{
    HeapCounter *counter = context;
    counter->last.size_bytes = size_after(counter, weigh(counter, block));
}

/* What happened before the range makes its first value. */
static void change(HeapCounter *counter, int64_t time_ns, int64_t change_bytes)
{
    Level level = {MAX(time_ns, counter->last.time_ns), size_after(counter, change_bytes)};
    bool is_early = time_ns < counter->writer->from_ns;
    bool is_new_step = level.time_ns / HEAP_STEP_NS != counter->last.time_ns / HEAP_STEP_NS;
    if (is_new_step)
        finish_step(counter);
    if (is_early || is_new_step || level.size_bytes > counter->highest.size_bytes)
        counter->highest = level;
    counter->last = level;
}

/* Merges the three lists of a heap's changes, each of which is in order of time. */
static void replay(HeapCounter *counter, const Heap *heap)
{
    for (size_t made = 0, freed = 0, disowned = 0;;) {
        const Block *blocks = heap->blocks.items;
        int64_t made_ns = made < heap->blocks.count ? blocks[made].alloc_ns : TIME_NEVER;
        int64_t freed_ns =
            freed < heap->frees.count ? blocks[heap->frees.items[freed]].free_ns : TIME_NEVER;
        int64_t disowned_ns = disowned < heap->inherited_frees.count
                                  ? heap->inherited_frees.items[disowned].time_ns
                                  : TIME_NEVER;
        int64_t time_ns = MIN(made_ns, MIN(freed_ns, disowned_ns));
        if (time_ns >= counter->writer->selection->to_ns)
            return;

        if (time_ns == made_ns) {
            change(counter, time_ns, weigh(counter, &blocks[made++]));
        } else if (time_ns == freed_ns) {
            change(counter, time_ns, -weigh(counter, &blocks[heap->frees.items[freed++]]));
        } else {
            uint64_t serial = heap->inherited_frees.items[disowned++].serial;
            change(counter, time_ns, -weigh(counter, heap_find_inherited(heap, serial)));
        }
    }
}

static void write_heap(ChromeWriter *writer, const Heap *heap)
{
    int64_t start_ns = MAX(heap->start_ns, writer->from_ns);
    int64_t end_ns = recording_heap_end(writer->recording, heap);
    if (!is_in_range(writer, start_ns) || end_ns < start_ns)
        return;

    HeapCounter counter = {writer, chrome_process_track(writer, heap->process),
                           .last.time_ns = start_ns};
    heap_visit_inherited(heap, INT64_MIN, heap->start_ns - 1, inherit, &counter);
    counter.highest = counter.last;
    replay(&counter, heap);
    finish_step(&counter);
    if (is_in_range(writer, end_ns))
        write_level(&counter, (Level){end_ns, 0});
}

void chrome_counters_write(ChromeWriter *writer)
{
    const Selection *selection = writer->selection;
    const Recording *recording = writer->recording;
    if (recording->zones) {
        vec_each (series, &recording->zones->plots.series)
            write_plot(writer, series);
    }
    for (uint32_t i = 0; i < recording->processes.count; i++) {
        if (selection->has_process[i])
            write_memory(writer, i);
    }
    vec_each (heap, selection->heaps) {
        if (selection->has_process[(*heap)->process])
            write_heap(writer, *heap);
    }
}
