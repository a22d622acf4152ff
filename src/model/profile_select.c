#include "model/profile_select.h"

#include "base/units.h"
#include "model/blocks.h"
#include "model/gc_allocations.h"
#include "model/label_shares.h"
#include "model/main_program.h"
#include "model/profile_stacks.h"
#include "model/resident.h"
#include "model/wait_sums.h"
#include "model/weight.h"
#include "model/zone_stacks.h"

/* Where an origin's values go, as long as they are those of one process and set of labels. */
typedef struct {
    uint32_t process;
    LabelSetId labels;
    uint32_t sample; /* its index plus one; 0 if there is none */
} RecentSample;

/* The labels of a thread's last sample, which its next ones are likely to share. */
typedef struct {
    uint32_t process;
    LabelSetId own;
    Span span; /* empty if there is none */
} RecentLabels;

typedef struct {
    const Recording *recording;
    Profile *profile;
    size_t column; /* of the value that is being summed; its count, if any, is before it */

    const Selection *selection;
    const ThreadLabels *labels; /* may be NULL */

    ProfileStacks stacks;
    RecentSample *recent;        /* by origin */
    RecentLabels *recent_labels; /* by thread */
    Interner sample_keys;        /* in the order of the samples */
    VEC(uint32_t) stack_samples; /* in place of those, by stack: an index plus one */
    VEC(StackId) sources;        /* by sample */
} Builder;

static Span add_labels(Profile *profile, const Process *process, const Thread *thread, LabelSet own)
{
    size_t first = profile->labels.count;
    vec_push(&profile->labels, (Label){profile_add_text(profile, "pid"), .number = process->pid});
    vec_push(&profile->labels, (Label){profile_add_text(profile, "tid"), .number = thread->tid});
    if (*thread->name) {
        Label name = {.key = profile_add_text(profile, "thread")};
        name.text = profile_add_text(profile, thread->name);
        vec_push(&profile->labels, name);
    }
    vec_each (label, &own) {
        if (g_str_equal(label->key, PROFILE_BASE_LABEL))
            continue;
        Label copy = {.key = profile_add_text(profile, label->key)};
        copy.text = profile_add_text(profile, label->value);
        vec_push(&profile->labels, copy);
    }
    return (Span){(uint32_t)first, (uint32_t)(profile->labels.count - first)};
}

static Span find_labels(Builder *builder, uint32_t process, uint32_t thread, LabelSetId own)
{
    const Recording *recording = builder->recording;
    RecentLabels *recent = &builder->recent_labels[thread];
    if (!recent->span.count || recent->process != process || recent->own.index != own.index)
        *recent = (RecentLabels){process, own,
                                 add_labels(builder->profile, &recording->processes.items[process],
                                            &recording->threads.items[thread],
                                            thread_labels_get(builder->labels, own))};
    return recent->span;
}

static uint32_t add_sample(Builder *builder, StackId stack, Span labels)
{
    Profile *profile = builder->profile;
    vec_push(&profile->samples, (Sample){profile_stacks_add(&builder->stacks, stack), labels});
    vec_push(&builder->sources, stack);
    vec_extend_to(&profile->values, profile->samples.count * profile->types.count);
    return (uint32_t)profile->samples.count - 1;
}

static uint32_t intern_sample(Builder *builder, uint32_t process, Origin origin, LabelSetId labels)
{
    if (builder->selection->drops_labels) {
        vec_extend_to(&builder->stack_samples, (size_t)origin.stack.index + 1);
        uint32_t *known = &builder->stack_samples.items[origin.stack.index];
        if (!*known)
            *known = add_sample(builder, origin.stack, (Span){0}) + 1;
        return *known - 1;
    }
    uint32_t key[] = {process, origin.thread, origin.stack.index, labels.index};
    bool added;
    uint32_t index = interner_add(&builder->sample_keys, key, sizeof key, &added);
    if (added)
        add_sample(builder, origin.stack, find_labels(builder, process, origin.thread, labels));
    return index;
}

static void add_to_sample(Builder *builder, uint32_t sample, Estimate count, Estimate value)
{
    Profile *profile = builder->profile;
    Estimate *values = &profile->values.items[sample * profile->types.count];
    if (builder->column)
        estimate_add(&values[builder->column - 1], count);
    estimate_add(&values[builder->column], value);
}

static void add_values(Builder *builder, uint32_t process, OriginId id, int64_t time_ns,
                       Estimate count, Estimate value)
{
    const Recording *recording = builder->recording;
    LabelSetId labels = {0};
    if (builder->labels)
        labels = thread_labels_at(builder->labels, recording,
                                  recording_origin(recording, id).thread, time_ns, NULL);
    RecentSample *recent = &builder->recent[id.index];
    if (!recent->sample || recent->process != process || recent->labels.index != labels.index) {
        uint32_t sample = intern_sample(builder, process, recording_origin(recording, id), labels);
        *recent = (RecentSample){process, labels, sample + 1};
    }
    add_to_sample(builder, recent->sample - 1, count, value);
}

static bool depends_on_time(const Builder *builder)
{
    return (builder->labels && !builder->selection->drops_labels) || builder->selection->in_zone;
}

static void add_cpu_samples(Builder *builder, const Selection *selection)
{
    CpuSamples samples =
        recording_cpu_samples(selection->recording, selection->from_ns, selection->to_ns);
    vec_each (sample, &samples) {
        uint32_t thread = recording_origin(builder->recording, sample->origin).thread;
        if (selection_has_thread(selection, thread) &&
            selection_is_in_zone(selection, thread, sample->time_ns))
            add_values(builder, builder->recording->threads.items[thread].process, sample->origin,
                       sample->time_ns, (Estimate){sample->count, sample->count},
                       cpu_sample_time(sample));
    }
}

static void add_cpu(Builder *builder, const Selection *selection)
{
    builder->profile->has_exact_total = !selection->zone;
    if (depends_on_time(builder)) {
        add_cpu_samples(builder, selection);
        return;
    }
    const EventSums *sums =
        recording_cpu_sums(selection->recording, selection->from_ns, selection->to_ns);
    vec_each (sum, sums) {
        Origin origin = recording_origin(builder->recording, (OriginId){sum->key});
        if (!selection_has_thread(selection, origin.thread))
            continue;
        uint32_t process = builder->recording->threads.items[origin.thread].process;
        add_to_sample(builder, intern_sample(builder, process, origin, (LabelSetId){0}), sum->count,
                      sum->value);
    }
}

static void add_waits(Builder *builder, const Selection *selection)
{
    Profile *profile = builder->profile;
    profile->has_exact_total = !selection->zone || profile->types.count > 1; /* unless it is wall */

    g_auto(WaitSums) sums = wait_sums_by_label(selection);
    vec_each (sum, &sums) {
        Origin origin = {sum->scene->thread, sum->stack};
        uint32_t process = builder->recording->threads.items[origin.thread].process;
        bool is_estimated = sum->scene->evidence == EVIDENCE_ESTIMATED;
        add_to_sample(builder, intern_sample(builder, process, origin, sum->labels),
                      (Estimate){sum->count, is_estimated ? (double)sum->count : 0}, sum->wait_ns);
    }
    wait_sums_note_estimates(&sums, &profile->notes);
}

static void add_block(void *context, const Heap *holder, const Block *block)
{
    Builder *builder = context;
    Weight weight = weight_of(builder->recording, block);
    add_values(builder, holder->process, block->allocated_by, block->alloc_ns, weight.objects,
               weight.bytes);
}

static void add_blocks(void *builder, const Heap *holder, const BlockSum *sum)
{
    add_values(builder, holder->process, sum->origin, 0, sum->weight.objects, sum->weight.bytes);
}

static void add_heap(Builder *builder, const Selection *selection, Measure family)
{
    if (family == MEASURE_PEAK_OBJECTS) {
        blocks_at_peak(selection, add_block, builder);
        return;
    }
    if (depends_on_time(builder))
        blocks_allocated(selection, add_block, builder);
    else
        blocks_sum(selection, blocks_allocated, add_blocks, builder);
    builder->column = MEASURE_INUSE_SPACE - family;
    blocks_in_use(selection, add_block, builder);
}

static void add_piece(void *context, const Piece *piece)
{
    add_values(context, piece->process, piece->origin, piece->made_ns, (Estimate){0},
               piece->resident_bytes);
}

static void add_resident(Builder *builder, const Selection *selection)
{
    resident_visit_all(selection, add_piece, builder);
    notes_add_recording(&builder->profile->notes, selection, SUBJECT_HEAP);
    resident_note_moment(selection, &builder->profile->notes);
}

static void add_gc_allocation(void *context, const GcAllocation *allocation)
{
    Builder *builder = context;
    if (selection_has_origin_at(builder->selection, allocation->origin, allocation->time_ns))
        add_values(builder, allocation->process, allocation->origin, allocation->time_ns,
                   allocation->weight.objects, allocation->weight.bytes);
}

/* Its stacks are not the recording's, so the builder is of no use for anything else afterwards. */
static void add_zones(Builder *builder, const Selection *selection, Arena *scratch)
{
    Profile *profile = builder->profile;
    zone_walk_note(selection, &profile->notes);

    g_auto(ZoneStacks) stacks = zone_stacks_new(selection, &profile->notes);
    builder->stacks.nodes = stacks.paths.items;
    builder->stacks.spans = arena_new(scratch, Span, stacks.paths.count + 1);
    vec_each (sum, &stacks.sums) {
        uint32_t process = builder->recording->threads.items[sum->thread].process;
        add_to_sample(
            builder, intern_sample(builder, process, (Origin){sum->thread, sum->path}, sum->labels),
            (Estimate){.value = sum->count}, (Estimate){.value = sum->self_ns});
    }
}

static void note_label_shares(const Builder *builder, Measure measure)
{
    Profile *profile = builder->profile;
    g_auto(LabelShares) shares = label_shares_new(&builder->recording->stacks);
    for (size_t i = 0; i < builder->sources.count; i++)
        label_shares_add(&shares, builder->sources.items[i],
                         profile_value(profile, &profile->samples.items[i]).value);
    label_shares_note(&shares, measure_info(measure)->name, &profile->notes);
}

static ValueType value_type(Profile *profile, const char *name, const char *unit)
{
    ValueType type = {.name = profile_add_text(profile, name)};
    type.unit = profile_add_text(profile, unit);
    return type;
}

static void set_period(Profile *profile, Subject subject, const TraceSettings *settings)
{
    if (subject == SUBJECT_CPU) {
        profile->period_type = value_type(profile, "cpu", "nanoseconds");
        profile->period = settings->frequency_hz ? NS_PER_SECOND / settings->frequency_hz : 0;
    } else if (subject == SUBJECT_WAIT || subject == SUBJECT_ZONES) {
        profile->period_type = profile->types.items[0];
        profile->period = 1;
    } else {
        bool is_sampled = settings->heap_mode == HEAP_MODE_SAMPLED;
        profile->period_type = value_type(profile, "space", "bytes");
        profile->period = is_sampled ? (int64_t)settings->heap_interval_bytes : 1;
    }
}

Profile *profile_new_for(const Selection *selection, Measure measure)
{
    const TraceSettings *settings = &selection->recording->settings;
    const MeasureInfo *info = measure_info(measure);
    Profile *profile = profile_new();
    for (Measure m = info->family; m < MEASURE_COUNT && measure_info(m)->family == info->family;
         m++)
        vec_push(&profile->types,
                 value_type(profile, measure_info(m)->name, measure_info(m)->unit));
    profile->chosen = measure - info->family;
    set_period(profile, info->subject, settings);
    profile->is_recorded = true;
    profile->start_unix_ns =
        (int64_t)(settings->start_unix_ns + (uint64_t)selection_start_ns(selection));
    profile->duration_ns = selection_duration_ns(selection);
    notes_add_recording(&profile->notes, selection, info->subject);

    /* Readers of profile.proto take the first mapping for the program. */
    const Module *program = main_program_find(selection);
    if (program)
        profile_stacks_add_mapping(profile, program);
    return profile;
}

bool profile_can_select(const Selection *selection, Measure measure, GError **error)
{
    Subject subject = measure_info(measure)->subject;
    return selection_require(selection, subject, error) &&
           (measure != MEASURE_WALL || selection_require(selection, SUBJECT_CPU, error)) &&
           (subject != SUBJECT_GC || gc_allocations_require(selection, error)) &&
           (measure != MEASURE_RESIDENT_SPACE || resident_require(selection, error));
}

Profile *profile_select(const Selection *selection, Measure measure, GError **error)
{
    if (!profile_can_select(selection, measure, error))
        return NULL;
    const MeasureInfo *info = measure_info(measure);
    bool has_cpu = info->subject == SUBJECT_CPU || measure == MEASURE_WALL;

    const Recording *recording = selection->recording;
    Profile *profile = profile_new_for(selection, measure);
    g_auto(Arena) scratch = {0};
    ProfileStacks stacks = profile_stacks_new(profile, &recording->stacks, &scratch);
    RecentSample *recent = arena_new(&scratch, RecentSample, recording->origins.count);
    Builder builder = {recording,
                       profile,
                       .column = profile->types.count > 1,
                       .selection = selection,
                       .labels = thread_labels_of(recording),
                       .stacks = stacks,
                       .recent = recent,
                       .recent_labels =
                           arena_new(&scratch, RecentLabels, recording->threads.count)};
    if (has_cpu) {
        notes_add_recording(&profile->notes, selection, SUBJECT_CPU);
        add_cpu(&builder, selection);
    }
    if (info->subject == SUBJECT_WAIT)
        add_waits(&builder, selection);
    if (info->subject == SUBJECT_HEAP)
        add_heap(&builder, selection, info->family);
    if (measure == MEASURE_RESIDENT_SPACE)
        add_resident(&builder, selection);
    if (info->subject == SUBJECT_GC)
        gc_allocations_visit(selection, add_gc_allocation, &builder);
    if (info->subject == SUBJECT_ZONES)
        add_zones(&builder, selection, &scratch);
    else
        note_label_shares(&builder, measure);

    if (selection->zone)
        zone_walk_note(selection, &profile->notes);
    if (builder.labels && builder.labels->dropped_count)
        notes_add(&profile->notes, "%s labels are left out, because a thread may have %d at once",
                  units_count(builder.labels->dropped_count).text, THREAD_LABEL_LIMIT);
    interner_clear(&builder.sample_keys);
    vec_clear(&builder.stack_samples);
    vec_clear(&builder.sources);
    return profile;
}
