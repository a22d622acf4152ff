#include "model/zone_table.h"

#include "base/error.h"
#include "model/execs.h"
#include "model/recording_keys.h"
#include "model/zone_pages.h"

static inline bool find_thread(Recording *recording, ThreadKey key, uint32_t *index, GError **error)
{
    if (!recording_find_thread(recording, key, index, error))
        return false;
    vec_extend_to(&recording->zones->threads, (size_t)*index + 1);
    return true;
}

static ZoneTrack *add_track(ZoneTable *table, uint32_t process, uint32_t fiber)
{
    ZoneTrack *track = g_new(ZoneTrack, 1);
    *track = (ZoneTrack){process, fiber, .name = ""};
    vec_push(&table->tracks, track);
    return track;
}

/* Each program of a process numbers its fibers anew. */
static ZoneTrack *find_fiber(Recording *recording, uint32_t process, uint32_t fiber,
                             int64_t time_ns)
{
    ZoneTable *table = recording->zones;
    int64_t key[] = {process, fiber, execs_last_ns(recording, process, time_ns)};
    bool added;
    uint32_t index = interner_add(&table->fiber_keys, key, sizeof key, &added);
    if (added)
        vec_push(&table->fibers, add_track(table, process, fiber));
    return table->fibers.items[index];
}

/* Gives every open zone an end, which a later record may replace. */
static void end_open_zones(ZoneTrack *track, int64_t end_ns)
{
    for (uint32_t open = track->innermost; open; open = track->zones.items[open - 1].parent)
        track->zones.items[open - 1].end_ns = MAX(end_ns, track->last_ns);
}

/* The track of an event, with its clock moved on to that event. */
static inline __attribute__((always_inline)) ZoneTrack *
reach_track(Recording *recording, uint32_t thread, uint32_t fiber, int64_t time_ns)
{
    uint32_t process = recording->threads.items[thread].process;
    ZoneThread *known = &recording->zones->threads.items[thread];
    if (!fiber && !known->own)
        known->own = add_track(recording->zones, process, 0);
    ZoneTrack *track = fiber ? find_fiber(recording, process, fiber, time_ns) : known->own;

    int64_t exec_ns = execs_next_ns(recording, process, track->last_ns);
    if (exec_ns <= time_ns) {
        end_open_zones(track, exec_ns);
        track->innermost = track->depth = 0;
    }
    track->last_ns = MAX(track->last_ns, time_ns);
    recording_see_time(recording, time_ns);
    return track;
}

static inline uint32_t intern_site(Recording *recording, FrameId in_segment)
{
    ZoneTable *table = recording->zones;
    FrameId frame = recording->stacks.segment_frames.items[in_segment.index - 1];
    vec_extend_to(&table->frame_sites, (size_t)frame.index + 1);
    uint32_t *known = &table->frame_sites.items[frame.index];
    if (!*known) {
        vec_push(&table->sites, (ZoneSite){.frame = frame});
        *known = (uint32_t)table->sites.count;
    }
    return *known - 1;
}

static inline __attribute__((always_inline)) bool begin_zone(Recording *recording, ZoneTrack *track,
                                                             uint32_t thread, FrameId frame,
                                                             bool is_carried, GError **error)
{
    uint32_t site = intern_site(recording, frame);
    if (site >= ZONE_SITE_LIMIT || track->zones.count >= UINT32_MAX)
        return error_set(error, "it has more zones than Sonde can number");
    if (!track->starters.count || vec_last(&track->starters)->thread != thread)
        vec_push(&track->starters, (ZoneStarter){(uint32_t)track->zones.count, thread});
    vec_push(&track->zones, (Zone){track->last_ns, track->last_ns, track->innermost,
                                   site & (ZONE_SITE_LIMIT - 1), is_carried, true});
    track->innermost = (uint32_t)track->zones.count;
    track->depth++;
    return true;
}

static void make_table(Recording *recording)
{
    if (!recording->zones)
        recording->zones = g_new0(ZoneTable, 1);
}

bool zone_table_add_event(Recording *recording, const TraceZoneEvent *event, GError **error)
{
    make_table(recording);
    uint32_t thread;
    if (!find_thread(recording, event->thread, &thread, error))
        return false;
    ZoneTrack *track = reach_track(recording, thread, event->fiber, event->time_ns);
    if (event->site.index)
        return begin_zone(recording, track, thread, event->site, false, error);

    if (!track->innermost) {
        recording->zones->stray_count++;
        return true;
    }
    Zone *zone = &track->zones.items[track->innermost - 1];
    zone->end_ns = track->last_ns;
    zone->is_unfinished = false;
    track->innermost = zone->parent;
    track->depth--;
    return true;
}

static bool add_open_zone(Recording *recording, const TraceZoneEvent *event, GError **error)
{
    uint32_t thread;
    if (!find_thread(recording, event->thread, &thread, error))
        return false;
    if (!event->site.index)
        return error_set(error, "an open zone has no site");
    ZoneTrack *track = reach_track(recording, thread, event->fiber, event->time_ns);
    if (track->restated_segment != recording->segment_count)
        track->restated_count = 0;
    track->restated_segment = recording->segment_count;
    return track->restated_count++ < track->depth ||
           begin_zone(recording, track, thread, event->site, true, error);
}

static bool add_note(Recording *recording, const TraceZoneNote *note, GError **error)
{
    uint32_t thread;
    if (!find_thread(recording, note->thread, &thread, error))
        return false;
    ZoneTrack *track = reach_track(recording, thread, note->fiber, note->time_ns);
    if (!track->innermost) {
        recording->zones->stray_count++;
        return true;
    }
    uint32_t zone = track->innermost - 1;
    track->has_late_notes |= track->notes.count && vec_last(&track->notes)->zone > zone;
    const char *text = note->has_value ? NULL : stack_table_keep(&recording->stacks, note->text);
    vec_push(&track->notes, (ZoneNote){track->last_ns, (int64_t)note->value, text, zone});
    return true;
}

static bool add_fiber(Recording *recording, const TraceFiber *fiber, GError **error)
{
    uint32_t thread;
    if (!find_thread(recording, fiber->thread, &thread, error))
        return false;
    FiberSwitch next = {fiber->time_ns, NULL};
    if (fiber->fiber) {
        next.fiber = find_fiber(recording, recording->threads.items[thread].process, fiber->fiber,
                                fiber->time_ns);
        if (fiber->name.index)
            next.fiber->name = stack_table_string(&recording->stacks, fiber->name);
    }
    ZoneThread *known = &recording->zones->threads.items[thread];
    if (known->switches.count)
        next.time_ns = MAX(next.time_ns, vec_last(&known->switches)->time_ns);
    vec_push(&known->switches, next);
    recording_see_time(recording, fiber->time_ns);
    return true;
}

static bool add_point(Recording *recording, SeriesList *list, StringId name, ThreadKey thread,
                      SeriesPoint point, GError **error)
{
    if (!find_thread(recording, thread, &point.thread, error))
        return false;
    /* Equal texts have one address. */
    const char *text = stack_table_string(&recording->stacks, name);
    bool added;
    uint32_t index = interner_add(&list->keys, &text, sizeof text, &added);
    if (added)
        vec_push(&list->series, (Series){.name = text});
    Series *series = &list->series.items[index];
    series->has_late_points |=
        series->points.count && vec_last(&series->points)->time_ns > point.time_ns;
    vec_push(&series->points, point);
    recording_see_time(recording, point.time_ns);
    return true;
}

static bool add_plot(Recording *recording, const TracePlot *plot, GError **error)
{
    SeriesPoint point = {.time_ns = plot->time_ns};
    memcpy(&point.value, &plot->bits, sizeof point.value);
    return add_point(recording, &recording->zones->plots, plot->name, plot->thread, point, error);
}

static bool add_label(Recording *recording, const TraceLabel *label, GError **error)
{
    uint32_t thread;
    if (!find_thread(recording, label->thread, &thread, error))
        return false;
    ThreadLabel kept = {stack_table_string(&recording->stacks, label->key),
                        stack_table_keep(&recording->stacks, label->value)};
    thread_labels_set(&recording->zones->labels, recording, thread, label->time_ns, kept);
    recording_see_time(recording, label->time_ns);
    return true;
}

bool zone_table_add(Recording *recording, const TraceRecord *record, GError **error)
{
    make_table(recording);
    switch (record->kind) {
    case TRACE_ZONE_OPEN:
        return add_open_zone(recording, &record->zone_event, error);
    case TRACE_ZONE_NOTE:
        return add_note(recording, &record->zone_note, error);
    case TRACE_FIBER:
        return add_fiber(recording, &record->fiber, error);
    case TRACE_FRAME_MARK:
        return add_point(recording, &recording->zones->frames, record->frame_mark.series,
                         record->frame_mark.thread,
                         (SeriesPoint){.time_ns = record->frame_mark.time_ns}, error);
    case TRACE_PLOT:
        return add_plot(recording, &record->plot, error);
    case TRACE_LABEL:
        return add_label(recording, &record->label, error);
    default:
        g_assert_not_reached();
    }
}

const FrameSymbol *zone_table_symbol(const Recording *recording, uint32_t site)
{
    const StackTable *stacks = &recording->stacks;
    const Frame *frame = stack_table_frame(stacks, recording->zones->sites.items[site].frame);
    return &stacks->symbols.items[frame->first_symbol];
}

static void add_runs(const Recording *recording, uint32_t thread)
{
    const ZoneThread *known = &recording->zones->threads.items[thread];
    if (known->own)
        vec_push(&known->own->runs, (ZoneRun){0, TIME_NEVER, thread});
    vec_each (change, &known->switches) {
        if (!change->fiber)
            continue;
        int64_t end_ns = change == vec_last(&known->switches)
                             ? recording_thread_end(recording, thread)
                             : change[1].time_ns;
        end_ns = MIN(end_ns, execs_next_ns(recording, change->fiber->process, change->time_ns));
        if (change->time_ns < end_ns)
            vec_push(&change->fiber->runs, (ZoneRun){change->time_ns, end_ns, thread});
    }
}

static int compare_runs(const void *left, const void *right)
{
    const ZoneRun *a = left, *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->thread, b->thread);
}

static int compare_notes(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return COMPARE(((const ZoneNote *)left)->zone, ((const ZoneNote *)right)->zone);
}

static void settle_track(const Recording *recording, ZoneTrack *track)
{
    /* A fiber that another thread takes up has left the first, whether or not that said so. */
    vec_sort(&track->runs, compare_runs);
    for (size_t i = 1; i < track->runs.count; i++) {
        ZoneRun *previous = &track->runs.items[i - 1];
        previous->end_ns = MIN(previous->end_ns, track->runs.items[i].start_ns);
    }

    int64_t end_ns = track->fiber
                         ? MIN(recording->processes.items[track->process].end_ns, recording->end_ns)
                         : recording_thread_end(recording, track->runs.items[0].thread);
    end_open_zones(track, MIN(end_ns, execs_next_ns(recording, track->process, track->last_ns)));

    if (track->has_late_notes)
        g_qsort_with_data(track->notes.items, (int)track->notes.count, sizeof(ZoneNote),
                          compare_notes, NULL);
    track->has_late_notes = false;
}

static int compare_points(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return COMPARE(((const SeriesPoint *)left)->time_ns, ((const SeriesPoint *)right)->time_ns);
}

static void settle_series(SeriesList *list)
{
    vec_each (series, &list->series) {
        if (series->has_late_points)
            g_qsort_with_data(series->points.items, (int)series->points.count, sizeof(SeriesPoint),
                              compare_points, NULL);
        series->has_late_points = false;
    }
}

void zone_table_settle(Recording *recording)
{
    ZoneTable *table = recording->zones;
    if (!table)
        return;
    for (uint32_t i = 0; i < table->sites.count; i++)
        table->sites.items[i].name =
            interner_add_string(&table->names, zone_table_symbol(recording, i)->function, NULL);

    vec_each (track, &table->tracks)
        (*track)->runs.count = 0;
    for (uint32_t i = 0; i < table->threads.count; i++)
        add_runs(recording, i);
    vec_each (track, &table->tracks)
        settle_track(recording, *track);
    settle_series(&table->frames);
    settle_series(&table->plots);
}

static void clear_series(SeriesList *list)
{
    vec_each (series, &list->series)
        vec_clear(&series->points);
    vec_clear(&list->series);
    interner_clear(&list->keys);
}

void zone_table_free(ZoneTable *table)
{
    vec_each (track, &table->tracks) {
        vec_clear(&(*track)->zones);
        vec_clear(&(*track)->starters);
        vec_clear(&(*track)->notes);
        vec_clear(&(*track)->runs);
        zone_pages_clear(*track);
        g_free(*track);
    }
    vec_clear(&table->tracks);
    vec_clear(&table->sites);
    interner_clear(&table->names);
    clear_series(&table->frames);
    clear_series(&table->plots);
    thread_labels_clear(&table->labels);
    vec_each (thread, &table->threads)
        vec_clear(&thread->switches);
    vec_clear(&table->threads);
    vec_clear(&table->frame_sites);
    interner_clear(&table->fiber_keys);
    vec_clear(&table->fibers);
    g_free(table);
}
