#include "formats/chrome_cpu.h"

typedef struct {
    ChromeTrack track;
    VEC(const char *) open; /* functions, outermost first; equal names are equal pointers */
} Chart;

static void close_to(ChromeWriter *writer, Chart *chart, size_t depth)
{
    for (; chart->open.count > depth; chart->open.count--)
        chrome_end(writer, chart->track, chart->track.free_ns);
}

static void add_sample(ChromeWriter *writer, Chart *chart, const CpuSample *sample,
                       const SymbolPath *path)
{
    /* It moves up to its neighbour if it overlaps that or nearly touches it. Stretching it instead
     * would show time that was not used. */
    int64_t start_ns = MAX(sample->time_ns - sample->cpu_ns, writer->from_ns);
    bool follows = chart->open.count && start_ns - chart->track.free_ns < sample->cpu_ns / 2;
    if (follows)
        start_ns = chart->track.free_ns;
    if (start_ns >= writer->to_ns)
        return;

    size_t depth = 0;
    while (follows && depth < MIN(chart->open.count, path->count) &&
           chart->open.items[depth] == path->items[path->count - 1 - depth]->function)
        depth++;
    close_to(writer, chart, depth);
    for (; depth < path->count; depth++) {
        const char *function = path->items[path->count - 1 - depth]->function;
        chrome_begin(writer, chart->track, "cpu", function, start_ns);
        vec_push(&chart->open, function);
    }
    chart->track.free_ns = start_ns + MIN(sample->cpu_ns, writer->to_ns - start_ns);
}

void chrome_cpu_write(ChromeWriter *writer)
{
    const Selection *selection = writer->selection;
    Recording *recording = writer->recording;
    g_auto(Arena) scratch = {0};
    Chart *charts = arena_new(&scratch, Chart, recording->threads.count);
    SymbolPath path = {0};

    CpuSamples samples = recording_cpu_samples(recording, selection->from_ns, selection->to_ns);
    vec_each (sample, &samples) {
        Origin origin = recording_origin(recording, sample->origin);
        if (!selection_has_thread(selection, origin.thread) || sample->cpu_ns <= 0)
            continue;
        Chart *chart = &charts[origin.thread];
        if (!chart->track.tid)
            chart->track = chrome_add_thread_track(writer, origin.thread, "CPU");
        stack_table_expand(&recording->stacks, origin.stack, &path);
        add_sample(writer, chart, sample, &path);
    }
    for (size_t i = 0; i < recording->threads.count; i++) {
        close_to(writer, &charts[i], 0);
        vec_clear(&charts[i].open);
    }
    vec_clear(&path);
}
