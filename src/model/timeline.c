#include "model/timeline.h"

#include "model/collector_table.h"
#include "model/frame_times.h"
#include "model/pause_times.h"

#include <math.h>

#define MESSAGE_LEVEL_STEP (UINT64_C(1) << 40)

_Static_assert(offsetof(SeriesPoint, time_ns) == 0 && offsetof(Message, time_ns) == 0,
               "anchors read them");

static void clear_strands(StrandsList *list)
{
    vec_each (series, list) {
        vec_each (strand, &series->strands) {
            points_clear(&strand->points);
            points_clear(&strand->breaks);
        }
        vec_clear(&series->strands);
        interner_clear(&series->keys);
        vec_clear(&series->anchors.list);
    }
    vec_clear(list);
}

static void free_timeline(Timeline *timeline)
{
    cpu_index_clear(&timeline->cpu);
    vec_each (index, &timeline->waits)
        wait_index_clear(index);
    vec_clear(&timeline->waits);
    vec_each (index, &timeline->zones)
        zone_index_clear(index);
    vec_clear(&timeline->zones);
    vec_each (process, &timeline->processes) {
        points_clear(&process->rss);
        points_clear(&process->gc_pauses);
        points_clear(&process->messages);
    }
    vec_clear(&timeline->processes);
    clear_strands(&timeline->frames);
    clear_strands(&timeline->plots);
    points_clear(&timeline->marks);
    vec_clear(&timeline->message_anchors.list);
    vec_clear(&timeline->pause_counts);
    g_free(timeline);
}

static Strand *find_strand(Strands *strands, const char *name, uint32_t process)
{
    bool added;
    uint32_t index = interner_add(&strands->keys, &process, sizeof process, &added);
    if (added)
        vec_push(&strands->strands, (Strand){name, .process = process});
    return &strands->strands.items[index];
}

static int64_t last_time_ns(const Points *points)
{
    return points->list.count ? vec_last(&points->list)->time_ns : -1;
}

static void add_frame(Strand *strand, const Recording *recording, const TimeSet *pauses,
                      int64_t end_ns)
{
    int64_t start_ns = MAX(last_time_ns(&strand->points), last_time_ns(&strand->breaks));
    if (start_ns < 0 || !frame_times_is_frame(recording, pauses, strand->process, start_ns, end_ns))
        points_add(&strand->breaks, end_ns, 0);
    else
        points_add(&strand->points, end_ns, (double)(end_ns - start_ns));
}

/* `pauses` is NULL for a plot. */
static void update_series(Strands *strands, const Recording *recording, const Series *series,
                          const TimeSet *pauses)
{
    if (series->points.count == strands->anchors.seen_count)
        return;
    Anchor start = anchors_advance(&strands->anchors, series->points.items, sizeof(SeriesPoint),
                                   series->points.count);
    vec_each (strand, &strands->strands) {
        points_rewind(&strand->points, start.time_ns);
        points_rewind(&strand->breaks, start.time_ns);
    }

    Strand *strand = NULL;
    for (size_t i = start.index; i < series->points.count; i++) {
        const SeriesPoint *point = &series->points.items[i];
        uint32_t process = recording->threads.items[point->thread].process;
        if (!strand || strand->process != process)
            strand = find_strand(strands, series->name, process);
        if (pauses)
            add_frame(strand, recording, pauses, point->time_ns);
        else if (isfinite(point->value))
            points_add(&strand->points, point->time_ns, point->value);
    }
}

static void update_list(StrandsList *list, const Recording *recording, const SeriesList *source,
                        const TimeSet *pauses)
{
    vec_extend_to(list, source->series.count);
    for (size_t i = 0; i < list->count; i++)
        update_series(&list->items[i], recording, &source->series.items[i], pauses);
}

static void update_zones(Timeline *timeline, const Recording *recording)
{
    const ZoneTable *table = recording->zones;
    if (!table)
        return;
    vec_extend_to(&timeline->zones, table->tracks.count);
    for (size_t i = 0; i < table->tracks.count; i++)
        zone_index_update(&timeline->zones.items[i], table->tracks.items[i]);

    TimeSet pauses = pause_times_new(recording);
    update_list(&timeline->frames, recording, &table->frames, &pauses);
    update_list(&timeline->plots, recording, &table->plots, NULL);
    vec_clear(&pauses);
}

static void update_messages(Timeline *timeline, Recording *recording)
{
    const Messages *told = message_table_told(recording);
    if (!told || told->list.count == timeline->message_anchors.seen_count)
        return;
    Anchor start = anchors_advance(&timeline->message_anchors, told->list.items, sizeof(Message),
                                   told->list.count);
    vec_each (process, &timeline->processes)
        points_rewind(&process->messages, start.time_ns);
    for (size_t i = start.index; i < told->list.count; i++) {
        const Message *message = &told->list.items[i];
        uint32_t process = recording->threads.items[message->thread].process;
        points_add(&timeline->processes.items[process].messages, message->time_ns,
                   (double)(int64_t)(message->level * MESSAGE_LEVEL_STEP + i));
    }
}

const Message *timeline_message(Recording *recording, double value)
{
    return &message_table_told(recording)->list.items[(uint64_t)value % MESSAGE_LEVEL_STEP];
}

static void update_gc_pauses(Timeline *timeline, const Recording *recording)
{
    Collectors collectors = collector_table_all(recording);
    vec_extend_to(&timeline->pause_counts, collectors.count);
    for (size_t i = 0; i < collectors.count; i++) {
        const Collector *collector = &collectors.items[i];
        Points *points = &timeline->processes.items[collector->process].gc_pauses;
        for (size_t *seen = &timeline->pause_counts.items[i]; *seen < collector->pauses.count;
             ++*seen) {
            const GcPause *pause = &collector->pauses.items[*seen];
            points_add(points, pause->time_ns + pause->duration_ns, (double)pause->duration_ns);
        }
        points_settle(points);
    }
}

static void update_memory(ProcessPoints *own, const MemoryHistory *history)
{
    for (;;) {
        const Reading *reading = own->reading_count < history->readings.count
                                     ? &history->readings.items[own->reading_count]
                                     : NULL;
        const TraceLedger *ledger = own->audit_count < history->audits.count
                                        ? &history->audits.items[own->audit_count].ledger
                                        : NULL;
        if (reading && (!ledger || reading->counters.time_ns <= ledger->time_ns)) {
            points_add(&own->rss, reading->counters.time_ns, (double)reading_rss_bytes(reading));
            own->reading_count++;
        } else if (ledger) {
            points_add(&own->rss, ledger->time_ns, (double)ledger->rss_bytes);
            own->audit_count++;
        } else {
            break;
        }
    }
    points_settle(&own->rss);
}

Timeline *timeline_of(Recording *recording)
{
    if (!recording->timeline) {
        recording->timeline = g_new0(Timeline, 1);
        recording->free_timeline = free_timeline;
    }
    Timeline *timeline = recording->timeline;
    vec_extend_to(&timeline->waits, recording->threads.count);
    vec_extend_to(&timeline->processes, recording->processes.count);

    cpu_index_update(&timeline->cpu, recording);
    update_zones(timeline, recording);
    update_messages(timeline, recording);
    update_gc_pauses(timeline, recording);
    for (size_t i = 0; i < recording->processes.count; i++)
        update_memory(&timeline->processes.items[i], &recording->processes.items[i].memory);
    for (size_t i = timeline->marks.list.count; i < recording->marks.count; i++)
        points_add(&timeline->marks, recording->marks.items[i].time_ns, (double)i);
    points_settle(&timeline->marks);
    return timeline;
}
