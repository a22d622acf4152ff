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

/* `places` holds, by scene, the index of its sum plus one. */
static void add_thread(WaitSums *sums, const Selection *selection, uint32_t thread,
                       uint32_t *places)
{
    Recording *recording = selection->recording;
    int64_t from_ns = MAX(selection->from_ns, recording->start_ns);
    int64_t open_end_ns = recording_thread_end(recording, thread);
    Waits waits = recording_waits(recording, thread, from_ns, selection->to_ns);
    vec_each (wait, &waits) {
        int64_t end_ns = wait->end_ns == TIME_NEVER ? open_end_ns : wait->end_ns;
        int64_t wait_ns = MAX(MIN(end_ns, selection->to_ns) - MAX(wait->start_ns, from_ns), 0);
        int64_t count = wait->start_ns >= from_ns ? wait->count : 0;
        if (!wait_ns && !count)
            continue;

        if (!places[wait->scene]) {
            const WaitScene *scene = recording_wait_scene(recording, wait);
            vec_push(sums, (WaitSum){scene, .stack = wait_sums_trim_stack(&recording->stacks,
                                                                          scene->stack)});
            places[wait->scene] = (uint32_t)sums->count;
        }
        WaitSum *sum = &sums->items[places[wait->scene] - 1];
        bool is_estimated = sum->scene->evidence == EVIDENCE_ESTIMATED;
        estimate_add(&sum->wait_ns,
                     (Estimate){wait_ns, is_estimated ? (double)wait_ns * (double)wait_ns : 0});
        sum->count += count;
        sum->longest_ns = MAX(sum->longest_ns, wait_ns);
    }
}

static WaitSums sum_threads(const Selection *selection, bool takes_all)
{
    const Recording *recording = selection->recording;
    g_auto(Arena) scratch = {0};
    uint32_t *places = arena_new(&scratch, uint32_t, interner_count(&recording->wait_scenes));
    WaitSums sums = {0};
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        if (takes_all || selection_has_thread(selection, i))
            add_thread(&sums, selection, i, places);
    }
    return sums;
}

WaitSums wait_sums_new(const Selection *selection)
{
    return sum_threads(selection, false);
}

WaitSums wait_sums_of_all(const Selection *selection)
{
    return sum_threads(selection, true);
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
