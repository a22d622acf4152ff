#include "live/running_sums.h"

#include "live/roster.h"
#include "live/tally.h"
#include "live/wait_meter.h"
#include "model/value_limit.h"

struct RunningSums {
    /* Stacks, settings, warnings and pauses, but no events: what the model's code needs to name and
     * annotate a profile. It is given no segments, because it is replaced now and then. */
    Recording *backdrop;
    size_t kept_size; /* of its stack table when it was new */
    Tally *tally;
    Roster *roster;
    WaitMeter *wait_meter;

    Sheet heap; /* these two since the start */
    Sheet waits;
    VEC(Window *) windows;
    int64_t start_ns;
    int64_t frontier_ns;
    bool has_ended;

    IntervalOpener opener; /* may be NULL */
    void *opener_context;
    int64_t horizon_ns; /* the end of the last interval */

    Vitals draft; /* which a checkpoint can leave half done */
    Vitals vitals;
    GStringChunk *texts;
    GString *tag;
};

static StackTable *table_of(const RunningSums *sums)
{
    return &sums->backdrop->stacks;
}

static bool is_of(const Window *window, Subject subject)
{
    return measure_info(window->measure)->subject == subject;
}

static bool covers(const Window *window, int64_t time_ns)
{
    return time_ns >= window->from_ns && time_ns < window->to_ns;
}

static void see_time(RunningSums *sums, int64_t time_ns)
{
    if (sums->opener && time_ns >= sums->horizon_ns)
        sums->horizon_ns = sums->opener(sums->opener_context, time_ns);
    sums->frontier_ns = MAX(sums->frontier_ns, time_ns + 1);
}

static void add_levels(Sheet *sheet, const SheetKey *key, Sums terms)
{
    terms.values[COLUMN_COUNT] = terms.values[COLUMN_VALUE] = 0;
    if (memcmp(&terms, &(Sums){0}, sizeof terms) != 0)
        sheet_add(sheet, key, &terms);
}

static void add_all_levels(Sheet *sheet, const Sheet *heap)
{
    for (size_t row = 0; row < heap->rows.count; row++) {
        SheetKey key = sheet_key(heap, row);
        add_levels(sheet, &key, heap->rows.items[row]);
    }
}

static void post(RunningSums *sums, Subject subject, int64_t time_ns, const SheetKey *key,
                 const Sums *terms)
{
    see_time(sums, time_ns);
    vec_each (window, &sums->windows) {
        if (!is_of(*window, subject))
            continue;
        if (covers(*window, time_ns))
            sheet_add(&(*window)->sheet, key, terms);
        else if ((*window)->has_levels && time_ns < (*window)->from_ns)
            add_levels(&(*window)->sheet, key, *terms);
    }
}

static void add_cpu_sample(RunningSums *sums, const TraceCpuSample *sample)
{
    if (sums->windows.count || sums->opener)
        roster_tag(sums->roster, sample->thread, sample->time_ns, sums->tag);
    SheetKey key = {stack_table_resolve(table_of(sums), sample->stack), sums->tag->str,
                    sums->tag->len};
    post(sums, SUBJECT_CPU, sample->time_ns, &key,
         &(Sums){{sample->count, (int64_t)sample->cpu_ns}});
}

static void post_heap(RunningSums *sums, int64_t time_ns, StackId stack, const Sums *terms)
{
    SheetKey key = {.stack = stack};
    post(sums, SUBJECT_HEAP, time_ns, &key, terms); /* first, for it may copy the sums */
    sheet_add(&sums->heap, &key, terms);
}

static void add_block(void *context, BlockChange change, StackId stack, int64_t time_ns,
                      Weight weight)
{
    static const struct {
        int allocated, live, left;
    } SIGNS[] = {
        [BLOCK_ALLOCATED] = {1, 1, 0},
        [BLOCK_TAKEN_OVER] = {0, 1, 0},
        [BLOCK_GONE] = {0, -1, 0},
        [BLOCK_LEFT] = {0, -1, 1},
    };
    RunningSums *sums = context;
    int64_t objects = weight.objects.value, bytes = weight.bytes.value;
    Sums terms = {{SIGNS[change].allocated * objects, SIGNS[change].allocated * bytes,
                   SIGNS[change].live * objects, SIGNS[change].live * bytes,
                   SIGNS[change].left * objects, SIGNS[change].left * bytes}};
    post_heap(sums, time_ns, stack_table_resolve(table_of(sums), stack), &terms);
}

/* The checkpoint brings them back with the same time, so a window gets both or neither. */
static void drop_live_blocks(RunningSums *sums, int64_t time_ns)
{
    for (size_t row = 0; row < sums->heap.rows.count; row++) {
        const int64_t *values = sums->heap.rows.items[row].values;
        Sums terms = {{[COLUMN_LIVE_OBJECTS] = -values[COLUMN_LIVE_OBJECTS],
                       [COLUMN_LIVE_BYTES] = -values[COLUMN_LIVE_BYTES]}};
        if (values[COLUMN_LIVE_OBJECTS])
            post_heap(sums, time_ns, sheet_key(&sums->heap, row).stack, &terms);
    }
}

static void add_saturating(int64_t *sum, int64_t term)
{
    if (__builtin_add_overflow(*sum, term, sum))
        *sum = INT64_MAX;
}

static void add_wait_part(void *context, const WaitPart *part)
{
    RunningSums *sums = context;
    SheetKey key = {.stack = part->stack};
    int64_t wait_ns = part->to_ns - part->from_ns;
    see_time(sums, MAX(part->from_ns, part->to_ns - 1));
    add_saturating(&sums->draft.wait_ns[part->cause], wait_ns);
    add_saturating(&sums->draft.wait_counts[part->cause], part->count);
    if (!sums->opener)
        sheet_add(&sums->waits, &key, &(Sums){{part->count, wait_ns}});

    vec_each (item, &sums->windows) {
        Window *window = *item;
        int64_t count = covers(window, part->from_ns) ? part->count : 0;
        int64_t inside_ns = MIN(part->to_ns, window->to_ns) - MAX(part->from_ns, window->from_ns);
        if (is_of(window, SUBJECT_WAIT) && (count || inside_ns > 0))
            sheet_add(&window->sheet, &key, &(Sums){{count, inside_ns}});
    }
}

static void add_loss(RunningSums *sums, const TraceLoss *loss)
{
    if (loss->kind >= LOSS_KIND_COUNT)
        return;
    int64_t count = (int64_t)MIN(loss->count, VALUE_LIMIT);
    add_saturating(&sums->draft.losses[loss->kind], count);
    /* Its time is only that of the flush after it, so it counts until the window is closed. */
    vec_each (window, &sums->windows) {
        if (loss->time_ns >= (*window)->from_ns)
            add_saturating(&(*window)->losses[loss->kind], count);
    }
}

static Recording *backdrop_new(void)
{
    Recording *backdrop = recording_new();
    /* Or else each profile would carry a note that the trace is incomplete. */
    recording_add(backdrop, &(TraceRecord){.kind = TRACE_END}, NULL);
    return backdrop;
}

static size_t table_size(const StackTable *table)
{
    return table->stacks.count + table->frames.count + interner_count(&table->strings);
}

/* Drops the stacks and texts that no sum needs. The checkpoint that follows repeats the
 * warnings. */
static void renew_backdrop(RunningSums *sums)
{
    g_autoptr(Recording) old = sums->backdrop;
    sums->backdrop = backdrop_new();
    if (old->has_settings)
        recording_add(sums->backdrop, &(TraceRecord){TRACE_SETTINGS, .settings = old->settings},
                      NULL);
    vec_each (mark, &old->marks)
        recording_add(sums->backdrop, &(TraceRecord){TRACE_MARK, .mark = *mark}, NULL);

    if (sums->opener) {
        g_auto(Sheet) all = sums->heap;
        sums->heap = (Sheet){0};
        add_all_levels(&sums->heap, &all);
    }
    g_auto(StackMove) move = stack_move_begin(&old->stacks, table_of(sums));
    sheet_move(&sums->heap, &move);
    sheet_move(&sums->waits, &move);
    vec_each (window, &sums->windows)
        sheet_move(&(*window)->sheet, &move);
    wait_meter_move(sums->wait_meter, &move);
    sums->kept_size = table_size(table_of(sums));
}

static void begin_segment(RunningSums *sums, const TraceSegment *segment)
{
    if (!sums->draft.segment_count++)
        sums->start_ns = segment->time_ns;
    drop_live_blocks(sums, segment->time_ns);
    if (table_size(table_of(sums)) > 2 * sums->kept_size)
        renew_backdrop(sums);
}

static void keep_settings(RunningSums *sums, const TraceSettings *settings)
{
    TraceSettings *kept = &sums->draft.settings;
    *kept = *settings;
    kept->command = g_string_chunk_insert_const(sums->texts, settings->command);
    kept->recorder_version = g_string_chunk_insert_const(sums->texts, settings->recorder_version);
    kept->stats_options = g_string_chunk_insert_const(sums->texts, settings->stats_options);
}

static void publish(RunningSums *sums, int64_t watermark_ns)
{
    if (sums->opener)
        see_time(sums, watermark_ns - 1); /* a quiet interval has levels too */
    sums->draft.watermark_ns = MAX(sums->draft.watermark_ns, watermark_ns);
    sums->draft.figures = tally_figures(sums->tally);
    sums->draft.warning_count = sums->backdrop->warnings.count;
    sums->vitals = sums->draft;
}

bool running_sums_add(void *context, const TraceRecord *record, GError **error)
{
    RunningSums *sums = context;
    /* First, because a new segment ends heaps whose blocks have the ids of the old one. */
    if (!tally_add(sums->tally, record, error))
        return false;
    roster_add(sums->roster, table_of(sums), record);
    wait_meter_add(sums->wait_meter, table_of(sums), record);

    switch (record->kind) {
    case TRACE_SEGMENT:
        begin_segment(sums, &record->segment);
        return stack_table_add(table_of(sums), record, error);
    case TRACE_SETTINGS:
        keep_settings(sums, &record->settings);
        return recording_add(sums->backdrop, record, error);
    case TRACE_STRING:
    case TRACE_MODULE:
    case TRACE_FRAME:
    case TRACE_STACK:
    case TRACE_SYMBOL:
    case TRACE_WARNING:
        return recording_add(sums->backdrop, record, error);
    case TRACE_MARK:
        if (record->mark.kind != MARK_PAUSE && record->mark.kind != MARK_RESUME)
            return true;
        sums->draft.is_paused = record->mark.kind == MARK_PAUSE;
        return recording_add(sums->backdrop, record, error);
    case TRACE_CPU_SAMPLE:
        add_cpu_sample(sums, &record->cpu_sample);
        return true;
    case TRACE_LOSS:
        add_loss(sums, &record->loss);
        return true;
    case TRACE_WATERMARK:
        publish(sums, record->watermark_ns);
        return true;
    case TRACE_END:
        sums->has_ended = true;
        return true;
    default:
        return true;
    }
}

void running_sums_finish(RunningSums *sums)
{
    if (sums->has_ended || sums->vitals.watermark_ns < 0)
        return;
    sums->has_ended = true;
    wait_meter_advance(sums->wait_meter, sums->frontier_ns);
    publish(sums, sums->frontier_ns);
}

RunningSums *running_sums_new(void)
{
    RunningSums *sums = g_new0(RunningSums, 1);
    sums->backdrop = backdrop_new();
    sums->tally = tally_new(TALLY_SILENT, (StatsStyle){0}, NULL, NULL);
    heaps_watch(tally_heaps(sums->tally), add_block, sums);
    sums->roster = roster_new();
    sums->wait_meter = wait_meter_new(add_wait_part, sums);
    sums->draft.watermark_ns = sums->vitals.watermark_ns = -1;
    sums->texts = g_string_chunk_new(256);
    sums->tag = g_string_new(NULL);
    return sums;
}

void running_sums_free(RunningSums *sums)
{
    g_assert(!sums->windows.count);
    vec_clear(&sums->windows);
    g_string_free(sums->tag, TRUE);
    g_string_chunk_free(sums->texts);
    sheet_clear(&sums->waits);
    sheet_clear(&sums->heap);
    wait_meter_free(sums->wait_meter);
    roster_free(sums->roster);
    tally_free(sums->tally);
    recording_free(sums->backdrop);
    g_free(sums);
}

const Vitals *running_sums_vitals(const RunningSums *sums)
{
    return &sums->vitals;
}

int64_t running_sums_frontier_ns(const RunningSums *sums)
{
    return sums->frontier_ns;
}

/* The backdrop has no heaps, so it is asked about the heap only for its reasons. */
static bool require(RunningSums *sums, Subject subject, bool has_heap, GError **error)
{
    g_autoptr(Selection) all = selection_new(sums->backdrop, &FILTER_ALL, NULL);
    return (subject == SUBJECT_HEAP && has_heap) || selection_require(all, subject, error);
}

Window *running_sums_open(RunningSums *sums, Measure measure, int64_t time_ns, int64_t duration_ns,
                          GError **error)
{
    Subject subject = measure_info(measure)->subject;
    Measure family = measure_info(measure)->family;
    g_assert(family == MEASURE_ALLOC_OBJECTS || family == MEASURE_WAITS ||
             (family == MEASURE_SAMPLES && duration_ns));
    g_assert(time_ns >= sums->frontier_ns);
    const Recording *backdrop = sums->backdrop;
    bool may_have_heap = !backdrop->has_settings || backdrop->settings.heap_mode != HEAP_MODE_OFF;
    if (!require(sums, subject, may_have_heap, error))
        return NULL;

    Window *window = g_new(Window, 1);
    *window = (Window){measure, duration_ns ? time_ns : 0, .to_ns = time_ns + duration_ns};
    if (!duration_ns) {
        sheet_add_all(&window->sheet, subject == SUBJECT_HEAP ? &sums->heap : &sums->waits);
        memcpy(window->losses, sums->draft.losses, sizeof window->losses);
    }
    vec_push(&sums->windows, window);
    return window;
}

void running_sums_cut(RunningSums *sums, IntervalOpener opener, void *context)
{
    sums->opener = opener;
    sums->opener_context = context;
}

Window *running_sums_open_interval(RunningSums *sums, Measure measure, int64_t from_ns,
                                   int64_t to_ns)
{
    g_assert(from_ns >= sums->frontier_ns);
    Window *window = g_new(Window, 1);
    *window = (Window){measure, from_ns, .to_ns = to_ns};
    window->has_levels = is_of(window, SUBJECT_HEAP);
    if (window->has_levels)
        add_all_levels(&window->sheet, &sums->heap);
    vec_push(&sums->windows, window);
    return window;
}

Profile *running_sums_profile(RunningSums *sums, const Window *window, GError **error)
{
    HeapSums heaps = heaps_sums(tally_heaps(sums->tally));
    if (!require(sums, measure_info(window->measure)->subject, heaps.has_seen_any, error))
        return NULL;

    Recording *backdrop = sums->backdrop;
    backdrop->start_ns = sums->start_ns;
    backdrop->end_ns = MAX(sums->vitals.watermark_ns, sums->start_ns);
    memcpy(backdrop->losses, window->losses, sizeof backdrop->losses);
    Filter range = {.from_ns = window->from_ns, .to_ns = window->to_ns};
    g_autoptr(Selection) selection = selection_new(backdrop, &range, NULL);
    bool is_over = roster_is_over(sums->roster, window->to_ns) &&
                   (window->has_levels || !roster_is_over(sums->roster, window->from_ns));

    Profile *profile = window_profile(window, selection, is_over);
    if (is_of(window, SUBJECT_HEAP) && heaps.unknown_count)
        notes_add(&profile->notes, "some blocks that a process inherited by a fork may be missing");
    return profile;
}

void running_sums_close(RunningSums *sums, Window *window)
{
    vec_each (item, &sums->windows) {
        if (*item == window) {
            *item = sums->windows.items[--sums->windows.count];
            break;
        }
    }
    sheet_clear(&window->sheet);
    g_free(window);
}
