#include "report/timeline.h"

#include "base/units.h"
#include "model/ledger.h"
#include "model/pause_times.h"
#include "report/timeline_json.h"
#include "report/timeline_tracks.h"

enum {
    DEFAULT_LANE_COUNT = 100,
    NAME_LIMIT_BYTES = 400,
};

static const char *const KINDS[TRACK_KIND_COUNT] = {
    [TRACK_TOTAL] = "total",       [TRACK_MARKS] = "marks",   [TRACK_PROCESS] = "process",
    [TRACK_MEMORY] = "memory",     [TRACK_FRAMES] = "frames", [TRACK_GC] = "gc",
    [TRACK_MESSAGES] = "messages", [TRACK_THREAD] = "thread", [TRACK_FIBER] = "fiber",
    [TRACK_PLOT] = "plot",
};

static void write_track(TrackWriter *writer, const Track *track)
{
    GString *json = writer->json;
    const Recording *recording = writer->recording;
    g_autofree char *name = g_strndup(track->name ? track->name : "", NAME_LIMIT_BYTES);
    compact_open(json, NULL, '{');
    compact_text(json, "kind", KINDS[track->kind]);
    compact_text(json, "name", name);
    compact_integer(json, "lane", track->lane);
    compact_integer(json, "lane_count", track->lane_count);

    int64_t start_ns = recording->start_ns;
    int64_t end_ns = recording->end_ns;
    if (track->kind >= TRACK_PROCESS) {
        const Process *process = &recording->processes.items[track->process];
        compact_integer(json, "pid", process->pid);
        start_ns = MAX(start_ns, process->start_ns);
        end_ns = MIN(end_ns, process->end_ns);
    }
    if (track->kind == TRACK_THREAD) {
        start_ns = MAX(start_ns, recording->threads.items[track->index].start_ns);
        end_ns = recording_thread_end(recording, track->index);
    }
    compact_integer(json, "start_ns", start_ns);
    compact_integer(json, "end_ns", end_ns);
    timeline_tracks_write(writer, track);
    compact_close(json, '}');
}

/* One that begins in the column where the last ended is joined to it. */
static void write_pauses(TrackWriter *writer)
{
    const Grid *columns = &writer->columns;
    TimeSet pauses = pause_times_new(writer->recording);
    compact_open(writer->json, "pauses", '[');
    size_t i = vec_partition_point(&pauses, pause, pause->end_ns <= columns->from_ns);
    while (i < pauses.count && pauses.items[i].start_ns < columns->to_ns) {
        int64_t start_ns = pauses.items[i].start_ns;
        int64_t end_ns = pauses.items[i++].end_ns;
        while (i < pauses.count && pauses.items[i].start_ns - end_ns < columns->each_ns)
            end_ns = pauses.items[i++].end_ns;
        compact_open(writer->json, NULL, '[');
        compact_integer(writer->json, NULL, start_ns - columns->from_ns);
        compact_integer(writer->json, NULL, MIN(end_ns, writer->recording->end_ns) - start_ns);
        compact_close(writer->json, ']');
    }
    compact_close(writer->json, ']');
    vec_clear(&pauses);
}

static void write_tables(TrackWriter *writer)
{
    GString *json = writer->json;
    compact_open(json, "ledger_rows", '[');
    for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++)
        compact_text(json, NULL, ledger_key(row));
    compact_close(json, ']');

    compact_open(json, "texts", '[');
    for (uint32_t i = 0; i < interner_count(&writer->texts); i++)
        compact_text(json, NULL, interner_get(&writer->texts, i));
    compact_close(json, ']');

    compact_open(json, "sites", '[');
    for (uint32_t i = 0; i < interner_count(&writer->sites); i++) {
        const uint32_t *site = interner_get(&writer->sites, i);
        const FrameSymbol *symbol = zone_table_symbol(writer->recording, *site);
        compact_open(json, NULL, '{');
        compact_text(json, "name", symbol->function);
        compact_text(json, "file", symbol->file);
        compact_integer(json, "line", symbol->line);
        compact_close(json, '}');
    }
    compact_close(json, ']');
}

static void write_scale(TrackWriter *writer)
{
    GString *json = writer->json;
    compact_integer(json, "from_ns", writer->columns.from_ns);
    compact_integer(json, "to_ns", writer->columns.to_ns);
    compact_integer(json, "column_ns", writer->columns.each_ns);
    compact_integer(json, "column_count", (int64_t)writer->columns.count);
    uint32_t frequency_hz = writer->recording->settings.frequency_hz;
    compact_integer(json, "sample_period_ns", frequency_hz ? NS_PER_SECOND / frequency_hz : 0);
}

/* That of the first thread of the selection, or else of its process, which is then closed. */
static int64_t chosen_lane(const Selection *selection, const Tracks *tracks)
{
    int64_t process_lane = 0;
    vec_each (track, tracks) {
        if (track->kind == TRACK_THREAD && selection_has_thread(selection, track->index))
            return track->lane;
        if (track->kind == TRACK_PROCESS && selection->has_process[track->process])
            process_lane = track->lane;
    }
    return process_lane;
}

void report_timeline(const Selection *selection, const ReportOptions *options, FILE *out)
{
    g_autoptr(GString) json = g_string_new("{");
    TrackWriter writer = {
        .json = json,
        .recording = selection->recording,
        .timeline = timeline_of(selection->recording),
        .first_lane = options->first_lane,
        .end_lane =
            options->first_lane + (options->lane_count ? options->lane_count : DEFAULT_LANE_COUNT),
        .has_cpu = selection_require(selection, SUBJECT_CPU, NULL),
        .has_waits = selection_require(selection, SUBJECT_WAIT, NULL),
    };
    /* The last event may be at the very end. */
    int64_t to_ns = MIN(selection->to_ns - 1, selection->recording->end_ns) + 1;
    writer.columns = grid_new(selection->from_ns, to_ns, options->width_px);
    write_scale(&writer);

    Tracks tracks = timeline_layout(writer.timeline, writer.recording, options->unfold);
    compact_integer(json, "lane_count",
                    tracks.count ? vec_last(&tracks)->lane + vec_last(&tracks)->lane_count : 0);
    if (selection->picks_tasks)
        compact_integer(json, "chosen_lane", chosen_lane(selection, &tracks));
    compact_open(json, "tracks", '[');
    vec_each (track, &tracks) {
        if (track->lane < writer.end_lane && track->lane + track->lane_count > writer.first_lane)
            write_track(&writer, track);
    }
    compact_close(json, ']');
    write_pauses(&writer);
    write_tables(&writer);
    g_string_append(json, "}\n");
    fwrite(json->str, 1, json->len, out);

    vec_clear(&tracks);
    interner_clear(&writer.texts);
    interner_clear(&writer.sites);
}
