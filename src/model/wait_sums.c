#include "model/wait_sums.h"

/* Nearly every thread is preempted now and then, which is no cause for a note. */
#define LEAST_ESTIMATED_PERCENT 5

static bool is_scheduler(const StackTable *table, FrameId id)
{
    static const char *const PREFIXES[] = {"schedule_", "io_schedule", "preempt_schedule", "perf_"};
    const Frame *frame = stack_table_frame(table, id);
    if (table->modules.items[frame->module].kind != MODULE_KERNEL)
        return false;

    const char *name = table->symbols.items[frame->first_symbol + frame->symbol_count - 1].function;
    name += strspn(name, "_");
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        if (g_str_has_prefix(name, PREFIXES[i]))
            return true;
    }
    return g_str_equal(name, "schedule");
}

StackId wait_sums_trim_stack(const StackTable *table, StackId stack)
{
    for (;;) {
        TraceStack node = stack_table_stack(table, stack);
        if (!node.callers.index || !is_scheduler(table, node.frame))
            return stack;
        stack = node.callers;
    }
}

typedef struct {
    Recording *recording;
    const TimeSet *in_zone;     /* by thread; may be NULL */
    const ThreadLabels *labels; /* may be NULL */
    WaitSums sums;
    uint32_t *places; /* by scene: the index plus one of its sum without labels */
    Interner labelled_keys;
    VEC(uint32_t) labelled_places; /* likewise, by key */
    EventSums whole;               /* a workspace */
} Adder;

static WaitSum *find_sum(Adder *adder, uint32_t scene_index, LabelSetId labels)
{
    uint32_t *place = &adder->places[scene_index];
    if (labels.index) {
        uint32_t key[] = {scene_index, labels.index};
        uint32_t index = interner_add(&adder->labelled_keys, key, sizeof key, NULL);
        vec_extend_to(&adder->labelled_places, (size_t)index + 1);
        place = &adder->labelled_places.items[index];
    }
    if (!*place) {
        const WaitScene *scene = interner_get(&adder->recording->wait_scenes, scene_index);
        StackId stack = wait_sums_trim_stack(&adder->recording->stacks, scene->stack);
        vec_push(&adder->sums, (WaitSum){scene, stack, .labels = labels});
        *place = (uint32_t)adder->sums.count;
    }
    return &adder->sums.items[*place - 1];
}

static void add_part(Adder *adder, uint32_t thread, const Wait *wait, LabelSetId labels,
                     int64_t from_ns, int64_t to_ns)
{
    int64_t wait_ns = MAX(to_ns - from_ns, 0);
    int64_t count = from_ns == wait->start_ns ? wait->count : 0;
    if (adder->in_zone) {
        wait_ns = time_set_overlap(&adder->in_zone[thread], from_ns, to_ns);
        count = time_set_has(&adder->in_zone[thread], from_ns) ? count : 0;
    }
    if (!wait_ns && !count)
        return;

    WaitSum *sum = find_sum(adder, wait->scene, labels);
    bool is_estimated = sum->scene->evidence == EVIDENCE_ESTIMATED;
    estimate_add(&sum->wait_ns,
                 (Estimate){wait_ns, is_estimated ? (double)wait_ns * (double)wait_ns : 0});
    sum->count += count;
    sum->stretch_count++;
    sum->longest_ns = MAX(sum->longest_ns, wait_ns);
}

static void add_clipped(Adder *adder, const Selection *selection, uint32_t thread, Waits waits)
{
    Recording *recording = adder->recording;
    int64_t from_ns = MAX(selection->from_ns, recording->start_ns);
    int64_t open_end_ns = recording_thread_end(recording, thread);
    vec_each (wait, &waits) {
        int64_t at_ns = MAX(wait->start_ns, from_ns);
        int64_t end_ns = wait->end_ns == TIME_NEVER ? open_end_ns : wait->end_ns;
        end_ns = MIN(end_ns, selection->to_ns);
        do {
            LabelSetId labels = {0};
            int64_t until_ns = end_ns;
            if (adder->labels)
                labels = thread_labels_at(adder->labels, recording, thread, at_ns, &until_ns);
            add_part(adder, thread, wait, labels, at_ns, MIN(until_ns, end_ns));
            at_ns = until_ns;
        } while (at_ns < end_ns);
    }
}

/* Each gets the variance that it has if its stack is estimated. */
static void read_waits(const void *list, size_t first, size_t end, EventSums *sums)
{
    for (size_t i = first; i < end; i++) {
        const Wait *wait = &((const WaitList *)list)->waits.items[i];
        int64_t wait_ns = wait->end_ns - wait->start_ns;
        if (wait_ns || wait->count)
            event_sums_add(sums, wait->scene, (Estimate){.value = wait->count},
                           (Estimate){wait_ns, (double)wait_ns * (double)wait_ns});
    }
}

static void add_whole(Adder *adder, uint32_t thread, Waits waits)
{
    WaitList *list = &adder->recording->threads.items[thread].waits;
    size_t first = (size_t)(waits.items - list->waits.items);
    event_sums_add_run(&adder->whole,
                       &(EventSource){&list->index, WAITS_PER_PAGE, read_waits, list}, first,
                       first + waits.count);
    vec_each (term, &adder->whole) {
        WaitSum *sum = find_sum(adder, term->key, (LabelSetId){0});
        bool is_estimated = sum->scene->evidence == EVIDENCE_ESTIMATED;
        estimate_add(&sum->wait_ns,
                     (Estimate){term->value.value, is_estimated ? term->value.variance : 0});
        sum->count += term->count.value;
        sum->stretch_count += term->event_count;
        sum->longest_ns = MAX(sum->longest_ns, term->largest);
    }
    event_sums_reset(&adder->whole);
}

static void add_thread(Adder *adder, const Selection *selection, uint32_t thread)
{
    int64_t from_ns = MAX(selection->from_ns, adder->recording->start_ns);
    Waits waits = recording_waits(adder->recording, thread, from_ns, selection->to_ns);
    size_t first = vec_partition_point(&waits, wait, wait->start_ns < from_ns);
    size_t end = vec_partition_point(&waits, wait, wait->reach_ns < selection->to_ns);
    if (adder->in_zone || adder->labels || first >= end) {
        add_clipped(adder, selection, thread, waits);
        return;
    }
    add_clipped(adder, selection, thread, (Waits){waits.items, first});
    add_whole(adder, thread, (Waits){waits.items + first, end - first});
    add_clipped(adder, selection, thread, (Waits){waits.items + end, waits.count - end});
}

static WaitSums sum_threads(const Selection *selection, bool takes_all, const ThreadLabels *labels)
{
    Recording *recording = selection->recording;
    g_auto(Arena) scratch = {0};
    Adder adder = {recording, takes_all ? NULL : selection->in_zone, .labels = labels};
    adder.places = arena_new(&scratch, uint32_t, interner_count(&recording->wait_scenes));
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        if (takes_all || selection_has_thread(selection, i))
            add_thread(&adder, selection, i);
    }
    interner_clear(&adder.labelled_keys);
    vec_clear(&adder.labelled_places);
    event_sums_clear(&adder.whole);
    return adder.sums;
}

WaitSums wait_sums_new(const Selection *selection)
{
    return sum_threads(selection, false, NULL);
}

WaitSums wait_sums_by_label(const Selection *selection)
{
    return sum_threads(selection, false, thread_labels_of(selection->recording));
}

WaitSums wait_sums_of_all(const Selection *selection)
{
    return sum_threads(selection, true, NULL);
}

void wait_sums_note_estimates(const WaitSums *sums, Notes *notes)
{
    double total = 0;
    double estimated = 0;
    vec_each (sum, sums) {
        total += (double)sum->wait_ns.value;
        if (sum->scene->evidence == EVIDENCE_ESTIMATED)
            estimated += (double)sum->wait_ns.value;
    }
    double percent = 100 * estimated / MAX(total, 1);
    if (percent > LEAST_ESTIMATED_PERCENT)
        notes_add(notes,
                  "%.1f%% of wait has an estimated stack: that of a like wait, or of the thread's "
                  "last CPU sample",
                  percent);
}
