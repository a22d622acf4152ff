#include "report/summary_parts.h"

#include "model/profile_select.h"
#include "model/wrappers.h"

enum {
    FUNCTIONS_SHOWN = 5,
    HOT_PERCENT = 25,
    LEAST_HOT_NS = 20 * NS_PER_MS,
    LEAST_SAMPLES = 5,
    BUSY_PERCENT = 50,
};

static bool says_little(const Module *module, const FrameSymbol *symbol)
{
    return wrappers_is_system(module, symbol) || stack_table_is_nameless(symbol->function);
}

static const char *innermost_function(const StackTable *table, StackId stack)
{
    const Frame *frame = stack_table_frame(table, stack_table_stack(table, stack).frame);
    return table->symbols.items[frame->first_symbol].function;
}

/* memcpy, the kernel and a function without a name all work for someone. */
static void find_caller(CpuSummary *cpu, const Selection *selection)
{
    Recording *recording = selection->recording;
    const FunctionTotal *hottest = cpu->functions.items;
    g_autoptr(Sites) sites = sites_new_outside(&recording->stacks, says_little);
    const EventSums *sums = recording_cpu_sums(recording, selection->from_ns, selection->to_ns);
    g_auto(Interner) callers = {0};
    VEC(int64_t) callers_ns = {0};
    vec_each (sum, sums) {
        Origin origin = recording_origin(recording, (OriginId){sum->key});
        if (!origin.stack.index || !selection_has_thread(selection, origin.thread) ||
            !g_str_equal(innermost_function(&recording->stacks, origin.stack), hottest->name))
            continue;
        const char *caller = sites_get(sites, sites_find(sites, origin.stack))->function;
        uint32_t index = interner_add(&callers, &caller, sizeof caller, NULL);
        vec_extend_to(&callers_ns, (size_t)index + 1);
        callers_ns.items[index] += sum->value.value;
        if (callers_ns.items[index] > hottest->flat.value / 2 &&
            !g_str_equal(caller, hottest->name) && !g_str_equal(caller, "_start"))
            cpu->caller = caller;
    }
    vec_clear(&callers_ns);
}

static bool is_hot(const CpuSummary *cpu)
{
    const FunctionTotal *hottest = cpu->functions.items;
    return cpu->sample_count >= LEAST_SAMPLES && cpu->functions.count && hottest->name[0] != '[' &&
           hottest->flat.value >= LEAST_HOT_NS &&
           print_percent(hottest->flat.value, cpu->total_ns.value) >= HOT_PERCENT;
}

/* The innermost function of the frame that is among the candidates, and has a telling name. */
static const FunctionTotal *find_candidate(const StackTable *table, const Frame *frame,
                                           GHashTable *candidates)
{
    for (uint32_t i = 0; i < frame->symbol_count; i++) {
        const FrameSymbol *symbol = &table->symbols.items[frame->first_symbol + i];
        const FunctionTotal *found = g_hash_table_lookup(candidates, symbol->function);
        if (found && found->name[0] != '[' &&
            !says_little(&table->modules.items[frame->module], symbol))
            return found;
    }
    return NULL;
}

/* Work that is spread over many callees has no hot function, but may have a hot part of the call
 * tree. Its root is the innermost function that has most of the time under it. */
static void find_hot_branch(CpuSummary *cpu, const Selection *selection)
{
    Recording *recording = selection->recording;
    const StackTable *table = &recording->stacks;
    int64_t least_ns = MAX(cpu->total_ns.value / 3 * 2, LEAST_HOT_NS);
    g_autoptr(GHashTable) candidates = g_hash_table_new(g_str_hash, g_str_equal);
    vec_each (function, &cpu->functions) {
        if (function->cum.value >= least_ns)
            g_hash_table_insert(candidates, (char *)function->name, function);
    }

    g_auto(Arena) scratch = {0};
    const FunctionTotal **by_frame =
        arena_new(&scratch, const FunctionTotal *, table->frames.count + 1);
    const FunctionTotal **by_stack =
        arena_new(&scratch, const FunctionTotal *, table->stacks.count + 1);
    for (uint32_t i = 1; i <= table->frames.count; i++)
        by_frame[i] = find_candidate(table, stack_table_frame(table, (FrameId){i}), candidates);
    for (uint32_t i = 1; i <= table->stacks.count; i++) {
        TraceStack node = stack_table_stack(table, (StackId){i});
        by_stack[i] = by_frame[node.frame.index] ?: by_stack[node.callers.index];
    }

    int64_t *shares_ns = arena_new(&scratch, int64_t, cpu->functions.count + 1);
    const EventSums *sums = recording_cpu_sums(recording, selection->from_ns, selection->to_ns);
    vec_each (sum, sums) {
        Origin origin = recording_origin(recording, (OriginId){sum->key});
        const FunctionTotal *root = by_stack[origin.stack.index];
        if (root && selection_has_thread(selection, origin.thread) &&
            (shares_ns[root - cpu->functions.items] += sum->value.value) >= least_ns &&
            !g_str_equal(root->name, "main") && !g_str_equal(root->name, "_start"))
            cpu->branch = *root;
    }
}

static int64_t count_samples(const Selection *selection)
{
    Recording *recording = selection->recording;
    Estimate count = {0};
    const EventSums *sums = recording_cpu_sums(recording, selection->from_ns, selection->to_ns);
    vec_each (sum, sums) {
        if (selection_has_thread(selection,
                                 recording_origin(recording, (OriginId){sum->key}).thread))
            estimate_add(&count, sum->count);
    }
    return count.value;
}

void summary_cpu_gather(CpuSummary *cpu, const Selection *selection, Notes *notes)
{
    Selection by_stack = *selection;
    by_stack.drops_labels = true;
    cpu->profile = profile_select(&by_stack, MEASURE_CPU, &cpu->absence);
    if (!cpu->profile)
        return;
    cpu->total_ns = profile_total(cpu->profile);
    cpu->functions = function_totals_new(cpu->profile, false);
    cpu->sample_count = count_samples(selection);
    if (cpu->sample_count >= LEAST_SAMPLES && !is_hot(cpu) && !selection->in_zone)
        find_hot_branch(cpu, selection);
    cpu->functions.count = vec_partition_point(&cpu->functions, row, row->flat.value > 0);
    cpu->functions.count = MIN(cpu->functions.count, FUNCTIONS_SHOWN);
    if (cpu->functions.count)
        find_caller(cpu, selection);
    notes_add_all(notes, &cpu->profile->notes);
}

json_t *summary_cpu_json(const CpuSummary *cpu)
{
    if (cpu->absence)
        return json_null();
    json_t *json = json_object();
    json_put_integer(json, "total_ns", cpu->total_ns.value);
    json_t *functions = json_put_array(json, "functions");
    vec_each (function, &cpu->functions) {
        json_t *row = json_push_object(functions);
        json_put_text(row, "name", function->name);
        json_put_estimate(row, "flat", function->flat);
        json_put_estimate(row, "cum", function->cum);
    }
    return json;
}

static void conclude(const CpuSummary *cpu, double busy, Topic *topic)
{
    const FunctionTotal *hottest = cpu->functions.items;
    UnitsText total = units_time(cpu->total_ns.value);
    double load = print_percent(cpu->total_ns.value, cpu->profile->duration_ns);
    if (cpu->branch.name) {
        g_autofree char *name = print_shorten(cpu->branch.name, SUMMARY_COLUMNS / 2);
        topic_conclude(topic, SEVERITY_NORMAL,
                       "%s and what it calls have %.0f%% of %s (%.0f%% of one core in all)", name,
                       print_percent(cpu->branch.cum.value, cpu->total_ns.value), total.text, load);
        return;
    }
    if (!is_hot(cpu)) {
        topic_conclude(topic, SEVERITY_NORMAL, "%s, or %.0f%% of one core%s", total.text, load,
                       cpu->sample_count < LEAST_SAMPLES ? ", in too few samples to say where"
                                                         : "");
        return;
    }
    double percent = print_percent(hottest->flat.value, cpu->total_ns.value);
    /* In a program that mostly waits, the first function is no trouble. */
    bool is_busy = 100 * busy >= BUSY_PERCENT;
    g_autofree char *name = print_shorten(hottest->name, SUMMARY_COLUMNS / 2);
    topic_conclude(topic, is_busy ? SEVERITY_NOTABLE : SEVERITY_NORMAL,
                   "%s is %s, with %.0f%% of %s (%.0f%% of one core in all)", name,
                   is_busy ? "the hot spot" : "the busiest", percent, total.text, load);
    topic->weight = busy * percent / 100;
}

void summary_cpu_describe(const CpuSummary *cpu, double busy, Topics *topics)
{
    Topic *topic = topics_add(topics, "cpu", "CPU");
    if (!cpu->total_ns.value) {
        topic_conclude(topic, SEVERITY_UNMEASURED, "%s",
                       cpu->absence ? cpu->absence->message : "no sample was taken");
        return;
    }
    conclude(cpu, busy, topic);
    vec_each (function, &cpu->functions) {
        TopicLine *line =
            topic_add_share(topic, units_time, function->flat, cpu->total_ns, function->name);
        line->function = function->name;
        if (function == cpu->functions.items && cpu->caller) {
            g_autofree char *name = print_shorten(cpu->caller, SUMMARY_NAME_COLUMNS / 4 * 3);
            line = topic_add_line(topic, TOPIC_LINE_DETAIL, NULL, "mostly under %s", name);
            line->function = cpu->caller;
        }
    }
    topic_add_evidence(topic, (TopicEvidence){.verb = "top"});
}

void summary_cpu_clear(CpuSummary *cpu)
{
    g_clear_error(&cpu->absence);
    g_clear_pointer(&cpu->profile, profile_free);
    function_totals_clear(&cpu->functions);
}
