#include "report/timeline_tracks.h"

#include "model/execs.h"
#include "model/ledger.h"
#include "model/wait_kinds.h"
#include "report/marks.h"
#include "report/timeline_json.h"

enum {
    TEXT_LIMIT_BYTES = 200,
    NOTE_LIMIT = 4,
    NOTED_COLUMNS = 8, /* a narrower zone comes without its notes */
    COARSE_COLUMNS = 4,
};

/* For things that are drawn wider than a column. */
static Grid coarse_grid(const Grid *columns)
{
    return grid_new(columns->from_ns, columns->to_ns, (int64_t)columns->count / COARSE_COLUMNS + 1);
}

static void put_text_index(TrackWriter *writer, const char *text)
{
    g_autoptr(GString) kept = g_string_new_len(text, (gssize)strnlen(text, TEXT_LIMIT_BYTES));
    if (text[kept->len])
        g_string_append(kept, "…");
    compact_integer(writer->json, NULL, interner_add_string(&writer->texts, kept->str, NULL));
}

static void put_span(TrackWriter *writer, int64_t start_ns, int64_t end_ns)
{
    compact_integer(writer->json, NULL, start_ns - writer->columns.from_ns);
    compact_integer(writer->json, NULL, end_ns - start_ns);
}

static void write_cpu(TrackWriter *writer, const Track *track)
{
    if (!writer->has_cpu) {
        compact_literal(writer->json, "cpu", "null");
        compact_literal(writer->json, "cpu_ns", "null");
        return;
    }
    const Grid *columns = &writer->columns;
    CpuIndex *index = &writer->timeline->cpu;
    g_autofree uint64_t *cpu_ns = g_new0(uint64_t, columns->count + 1);
    if (track->kind == TRACK_THREAD)
        cpu_index_add_thread(index, track->index, columns, cpu_ns);
    else if (track->kind == TRACK_PROCESS)
        cpu_index_add_process(index, writer->recording, track->process, columns, cpu_ns);
    else
        cpu_index_add_all(index, writer->recording, columns, cpu_ns);
    int64_t total_ns = compact_columns(writer->json, "cpu", cpu_ns, 1, columns->count);
    compact_integer(writer->json, "cpu_ns", total_ns);
}

static void write_wide_waits(TrackWriter *writer, uint32_t thread, const WaitColumns *waits)
{
    GString *json = writer->json;
    compact_open(json, "wide_waits", '[');
    vec_each (wait, &waits->wide) {
        const WaitScene *scene = recording_wait_scene(writer->recording, *wait);
        compact_open(json, NULL, '[');
        put_span(writer, (*wait)->start_ns, timeline_wait_end(writer->recording, thread, *wait));
        put_text_index(writer, wait_kinds_cause_name(scene->cause));
        put_text_index(writer, scene->call);
        put_text_index(writer, scene->object);
        compact_integer(json, NULL, scene->holder_tid);
        compact_integer(json, NULL, scene->evidence == EVIDENCE_ESTIMATED);
        compact_close(json, ']');
    }
    compact_close(json, ']');
}

static void write_waits(TrackWriter *writer, uint32_t thread)
{
    GString *json = writer->json;
    if (!writer->has_waits) {
        compact_literal(json, "waits", "null");
        compact_literal(json, "wait_ns", "null");
        return;
    }
    size_t count = writer->columns.count;
    g_auto(WaitColumns) waits = wait_columns_new(&writer->timeline->waits.items[thread],
                                                 writer->recording, thread, &writer->columns);
    uint64_t total_ns = 0;
    compact_open(json, "waits", '{');
    for (WaitCause cause = 0; cause < WAIT_CAUSE_COUNT; cause++) {
        size_t length = json->len;
        int64_t sum_ns = compact_columns(json, wait_kinds_cause_name(cause), waits.ns + cause,
                                         WAIT_CAUSE_COUNT, count);
        if (!sum_ns)
            g_string_truncate(json, length);
        total_ns += (uint64_t)sum_ns;
    }
    compact_close(json, '}');
    compact_integer(json, "wait_ns", (int64_t)total_ns);
    write_wide_waits(writer, thread, &waits);
}

static void put_notes(TrackWriter *writer, const ZoneTrack *zones, uint32_t zone)
{
    size_t first = vec_partition_point(&zones->notes, note, note->zone < zone);
    for (size_t i = first; i < MIN(first + NOTE_LIMIT, zones->notes.count); i++) {
        const ZoneNote *note = &zones->notes.items[i];
        if (note->zone != zone)
            break;
        g_autofree char *value = g_strdup_printf("%" G_GINT64_FORMAT, note->value);
        put_text_index(writer, note->text ? note->text : value);
    }
}

static void write_zone_level(TrackWriter *writer, uint32_t index, size_t depth)
{
    GString *json = writer->json;
    const ZoneTrack *zones = writer->recording->zones->tracks.items[index];
    ZoneGroups groups =
        zone_index_groups(&writer->timeline->zones.items[index], zones, depth, &writer->columns);
    compact_open(json, NULL, '[');
    vec_each (group, &groups) {
        const Zone *zone = &zones->zones.items[group->example];
        uint32_t site = zone->site;
        compact_open(json, NULL, '[');
        put_span(writer, group->start_ns, group->end_ns);
        compact_integer(json, NULL, (int64_t)group->count);
        compact_integer(json, NULL, interner_add(&writer->sites, &site, sizeof site, NULL));
        if (group->count == 1) {
            compact_integer(json, NULL, zone->is_carried || zone->is_unfinished);
            if ((zone->end_ns - zone->start_ns) / NOTED_COLUMNS >= writer->columns.each_ns)
                put_notes(writer, zones, group->example);
        }
        compact_close(json, ']');
    }
    compact_close(json, ']');
    vec_clear(&groups);
}

static void write_zones(TrackWriter *writer, const Track *track)
{
    int64_t top_lane = track->lane + track->lane_count - track->shown_depth;
    int64_t first = MAX(writer->first_lane - top_lane, 0);
    int64_t end = MIN(writer->end_lane - top_lane, track->shown_depth);
    compact_text(writer->json, "key", track_key(track).text);
    compact_integer(writer->json, "depth", track->depth);
    compact_integer(writer->json, "shown_depth", track->shown_depth);
    compact_integer(writer->json, "first_depth", first);
    compact_open(writer->json, "zones", '[');
    for (int64_t depth = first; depth < end; depth++)
        write_zone_level(writer, track->zones, (size_t)depth);
    compact_close(writer->json, ']');
}

static void write_spans(TrackWriter *writer, Points *points)
{
    GString *json = writer->json;
    PointGroups groups = points_as_spans(points, &writer->columns);
    compact_open(json, "spans", '[');
    vec_each (group, &groups) {
        compact_open(json, NULL, '[');
        put_span(writer, point_start_ns(&points->list.items[group->first]),
                 points->list.items[group->end - 1].time_ns);
        compact_integer(json, NULL, (int64_t)(group->end - group->first));
        compact_real(json, NULL, group->extremes.max);
        compact_close(json, ']');
    }
    compact_close(json, ']');
    vec_clear(&groups);
}

static void open_group(TrackWriter *writer, const Points *points, const PointGroup *group)
{
    compact_open(writer->json, NULL, '[');
    put_span(writer, points->list.items[group->first].time_ns,
             points->list.items[group->end - 1].time_ns);
    compact_integer(writer->json, NULL, (int64_t)(group->end - group->first));
}

static void write_values(TrackWriter *writer, Points *points)
{
    GString *json = writer->json;
    PointGroups groups = points_by_column(points, &writer->columns);
    compact_open(json, "values", '[');
    vec_each (group, &groups) {
        open_group(writer, points, group);
        compact_real(json, NULL, points->list.items[group->end - 1].value);
        if (group->end - group->first > 1) {
            compact_real(json, NULL, group->extremes.min);
            compact_real(json, NULL, group->extremes.max);
        }
        compact_close(json, ']');
    }
    compact_close(json, ']');
    vec_clear(&groups);
}

static void write_events(TrackWriter *writer, const Track *track)
{
    Recording *recording = writer->recording;
    Grid columns = coarse_grid(&writer->columns);
    PointGroups groups = points_by_column(track->points, &columns);
    compact_open(writer->json, "events", '[');
    vec_each (group, &groups) {
        if (track->points->list.items[group->first].time_ns < columns.from_ns)
            continue;
        open_group(writer, track->points, group);
        if (track->kind == TRACK_MARKS) {
            const TraceMark *mark = &recording->marks.items[(size_t)group->extremes.max];
            put_text_index(writer, marks_kind_name(mark));
            put_text_index(writer, mark->text);
        } else {
            const Message *message = timeline_message(recording, group->extremes.max);
            put_text_index(writer, message_level_name(message->level));
            put_text_index(writer, message->text);
            compact_integer(writer->json, NULL, recording->threads.items[message->thread].tid);
        }
        compact_close(writer->json, ']');
    }
    compact_close(writer->json, ']');
    vec_clear(&groups);
}

/* The last before each edge of a column. It stands until the next, or until an exec. */
static void write_ledgers(TrackWriter *writer, uint32_t process)
{
    GString *json = writer->json;
    const Recording *recording = writer->recording;
    Audits audits =
        memory_history_audits(&recording->processes.items[process].memory, 0, TIME_NEVER);
    Grid columns = coarse_grid(&writer->columns);
    compact_open(json, "ledgers", '[');
    for (size_t edge = 0, seen = 0; edge <= columns.count; edge++) {
        int64_t edge_ns = grid_edge(&columns, edge);
        size_t end = vec_gallop(&audits, seen, audit, audit->ledger.time_ns < edge_ns);
        if (end == seen)
            continue;
        seen = end;
        const TraceLedger *ledger = &audits.items[end - 1].ledger;
        compact_open(json, NULL, '[');
        put_span(writer, ledger->time_ns,
                 MIN(execs_next_ns(recording, process, ledger->time_ns), recording->end_ns));
        for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++) {
            if (ledger_measures(ledger, row))
                compact_integer(json, NULL, ledger_bytes(ledger, row));
            else
                compact_literal(json, NULL, "null");
        }
        compact_close(json, ']');
    }
    compact_close(json, ']');
}

void timeline_tracks_write(TrackWriter *writer, const Track *track)
{
    switch (track->kind) {
    case TRACK_TOTAL:
        write_cpu(writer, track);
        break;
    case TRACK_PROCESS:
        compact_text(writer->json, "key", track_key(track).text);
        compact_boolean(writer->json, "is_open", track->is_open);
        write_cpu(writer, track);
        break;
    case TRACK_THREAD:
        compact_integer(writer->json, "tid", writer->recording->threads.items[track->index].tid);
        write_cpu(writer, track);
        write_waits(writer, track->index);
        write_zones(writer, track);
        break;
    case TRACK_FIBER:
        compact_integer(writer->json, "fiber",
                        writer->recording->zones->tracks.items[track->zones]->fiber);
        write_zones(writer, track);
        break;
    case TRACK_MEMORY:
        write_values(writer, track->points);
        write_ledgers(writer, track->process);
        break;
    case TRACK_PLOT:
        write_values(writer, track->points);
        break;
    case TRACK_FRAMES:
    case TRACK_GC:
        write_spans(writer, track->points);
        break;
    case TRACK_MARKS:
    case TRACK_MESSAGES:
        write_events(writer, track);
        break;
    case TRACK_KIND_COUNT:
        g_assert_not_reached();
    }
}
