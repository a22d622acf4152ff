#include "model/timeline_layout.h"

#include <stdio.h>

enum {
    FEW_PROCESSES = 4, /* all of so few are open, and of more only the busiest */
    OUTER_DEPTH = 6,
    CHART_LANES = 2,
};

typedef enum {
    FOLD_DEFAULT,
    FOLD_OPEN,
    FOLD_CLOSED,
} Fold;

typedef struct {
    Timeline *timeline;
    const Recording *recording;
    GHashTable *folds; /* a set of the words of `unfold` */
    Track *processes;  /* by index */
    Tracks tracks;
} Planner;

TrackKey track_key(const Track *track)
{
    static const char LETTERS[TRACK_KIND_COUNT] = {
        [TRACK_PROCESS] = 'p', [TRACK_THREAD] = 't', [TRACK_FIBER] = 'f'};
    TrackKey key;
    snprintf(key.text, sizeof key.text, "%c%u", LETTERS[track->kind], track->index);
    return key;
}

static Fold fold_of(const Planner *planner, const Track *track)
{
    if (!g_hash_table_size(planner->folds))
        return FOLD_DEFAULT;
    char closed[sizeof(TrackKey) + 1];
    snprintf(closed, sizeof closed, "-%s", track_key(track).text);
    if (g_hash_table_contains(planner->folds, closed))
        return FOLD_CLOSED;
    return g_hash_table_contains(planner->folds, closed + 1) ? FOLD_OPEN : FOLD_DEFAULT;
}

static int compare_tracks(const void *left, const void *right)
{
    const Track *a = left, *b = right;
    int order = COMPARE(a->process_rank, b->process_rank);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : COMPARE(b->depth > 0, a->depth > 0);
    order = order ? order : COMPARE(b->activity, a->activity);
    return order ? order : COMPARE(a->index, b->index);
}

static void add_processes(Planner *planner)
{
    const Recording *recording = planner->recording;
    for (uint32_t i = 0; i < recording->processes.count; i++) {
        uint64_t cpu_ns = 0;
        vec_each (thread, &planner->timeline->cpu.processes.items[i].threads)
            cpu_ns += (uint64_t)cpu_index_thread_total(&planner->timeline->cpu, *thread);
        vec_push(&planner->tracks,
                 (Track){TRACK_PROCESS, i, i, .name = recording->processes.items[i].command,
                         .activity = (int64_t)cpu_ns, .lane_count = 1});
    }
    vec_sort(&planner->tracks, compare_tracks);

    vec_each (track, &planner->tracks) {
        track->process_rank = track - planner->tracks.items;
        Fold fold = fold_of(planner, track);
        track->is_open = fold == FOLD_DEFAULT
                             ? !track->process_rank || planner->tracks.count <= FEW_PROCESSES
                             : fold == FOLD_OPEN;
        planner->processes[track->process] = *track;
    }
}

static void add_track(Planner *planner, Track track)
{
    const Track *process = &planner->processes[track.process];
    track.process_rank = process->process_rank;
    if (process->is_open && (!track.points || track.points->list.count))
        vec_push(&planner->tracks, track);
}

static void add_with_zones(Planner *planner, Track track)
{
    if (track.zones != TRACK_NO_ZONES)
        track.depth = (int64_t)planner->timeline->zones.items[track.zones].levels.count;
    if (track.depth) {
        Fold fold = fold_of(planner, &track);
        track.shown_depth = fold == FOLD_DEFAULT ? MIN(track.depth, OUTER_DEPTH) : track.depth;
        if (fold == FOLD_CLOSED)
            track.shown_depth = track.kind == TRACK_FIBER;
    }
    track.lane_count = (track.kind == TRACK_THREAD) + track.shown_depth;
    if (track.lane_count)
        add_track(planner, track);
}

static void add_threads_and_fibers(Planner *planner)
{
    const Recording *recording = planner->recording;
    g_auto(Arena) scratch = {0};
    uint32_t *own_zones = arena_new(&scratch, uint32_t, recording->threads.count);
    for (size_t i = 0; i < recording->threads.count; i++)
        own_zones[i] = TRACK_NO_ZONES;
    for (uint32_t i = 0; i < planner->timeline->zones.count; i++) {
        const ZoneTrack *zones = recording->zones->tracks.items[i];
        if (zones->fiber)
            add_with_zones(planner, (Track){TRACK_FIBER, zones->process, i, i, .name = zones->name,
                                            .activity = (int64_t)zones->zones.count});
        else if (zones->zones.count)
            own_zones[zone_track_thread(zones, 0)] = i;
    }
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        const Thread *thread = &recording->threads.items[i];
        if (thread->is_declared)
            add_with_zones(planner,
                           (Track){TRACK_THREAD, thread->process, i, own_zones[i],
                                   .name = thread->name,
                                   .activity = cpu_index_thread_total(&planner->timeline->cpu, i)});
    }
}

static void add_strands(Planner *planner, TrackKind kind, StrandsList *list, int64_t lane_count)
{
    for (uint32_t i = 0; i < list->count; i++) {
        vec_each (strand, &list->items[i].strands)
            add_track(planner, (Track){kind, strand->process, i, .points = &strand->points,
                                       .name = strand->name, .lane_count = lane_count});
    }
}

static void add_points(Planner *planner)
{
    Timeline *timeline = planner->timeline;
    for (uint32_t i = 0; i < timeline->processes.count; i++) {
        ProcessPoints *own = &timeline->processes.items[i];
        add_track(planner,
                  (Track){TRACK_MEMORY, i, .points = &own->rss, .lane_count = CHART_LANES});
        add_track(planner, (Track){TRACK_GC, i, .points = &own->gc_pauses, .lane_count = 1});
        add_track(planner, (Track){TRACK_MESSAGES, i, .points = &own->messages, .lane_count = 1});
    }
    add_strands(planner, TRACK_FRAMES, &timeline->frames, 1);
    add_strands(planner, TRACK_PLOT, &timeline->plots, CHART_LANES);
    if (timeline->marks.list.count)
        vec_push(&planner->tracks, (Track){TRACK_MARKS, .points = &timeline->marks,
                                           .process_rank = -1, .lane_count = 1});
}

Tracks timeline_layout(Timeline *timeline, const Recording *recording, const char *unfold)
{
    g_auto(GStrv) words = g_strsplit(unfold ? unfold : "", ",", -1);
    g_autoptr(GHashTable) folds = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **word = words; *word; word++)
        g_hash_table_add(folds, *word);
    g_auto(Arena) scratch = {0};
    Track *processes = arena_new(&scratch, Track, recording->processes.count);

    Planner planner = {timeline, recording, folds, .processes = processes};
    add_processes(&planner);
    add_threads_and_fibers(&planner);
    add_points(&planner);
    if (recording->processes.count > 1)
        vec_push(&planner.tracks,
                 (Track){TRACK_TOTAL, .process_rank = -1, .lane_count = CHART_LANES});
    vec_sort(&planner.tracks, compare_tracks);

    int64_t lane = 0;
    vec_each (track, &planner.tracks) {
        track->lane = lane;
        lane += track->lane_count;
    }
    return planner.tracks;
}
