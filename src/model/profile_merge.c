#include "model/profile_merge.h"

#include "model/profile_rewrite.h"
#include "model/profile_values.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    PAGE_BYTES = 4096
};

struct ProfileSum {
    Profile *profile;      /* NULL before the first term */
    Interner mapping_keys; /* each of these is in the order of the profile's items */
    Interner location_keys;
    Interner sample_keys;
    Interner label_keys;
    VEC(Span) label_sets; /* in the order of `label_keys` */
};

/* The work on one term. Its tables are by the term's ids, and hold the sum's ids plus one. */
typedef struct {
    ProfileSum *sum;
    Profile *to;
    const Profile *from;
    ProfileTerm term;
    uint32_t *texts;
    uint32_t *mappings;
    uint32_t *functions;
    LocationId *locations; /* these are plain ids */
    bool keeps_location_ids;
    VEC(uint64_t) key;
    VEC(LocationId) stack;
    VEC(Label) labels;
} Adder;

ProfileSum *profile_sum_new(void)
{
    return g_new0(ProfileSum, 1);
}

void profile_sum_free(ProfileSum *sum)
{
    g_clear_pointer(&sum->profile, profile_free);
    interner_clear(&sum->mapping_keys);
    interner_clear(&sum->location_keys);
    interner_clear(&sum->sample_keys);
    interner_clear(&sum->label_keys);
    vec_clear(&sum->label_sets);
    g_free(sum);
}

static TextId add_text(Adder *adder, TextId id)
{
    uint32_t *known = &adder->texts[id.index];
    if (!*known)
        *known = profile_add_text(adder->to, profile_text(adder->from, id)).index + 1;
    return (TextId){*known - 1};
}

static ValueType add_type(Adder *adder, ValueType type)
{
    type.name = add_text(adder, type.name);
    type.unit = add_text(adder, type.unit);
    return type;
}

static MappingId add_mapping(Adder *adder, MappingId id)
{
    if (id.index == MAPPING_NONE.index)
        return id;
    uint32_t *known = &adder->mappings[id.index];
    if (*known)
        return (MappingId){*known - 1};

    Mapping mapping = *profile_mapping(adder->from, id);
    mapping.path = add_text(adder, mapping.path);
    mapping.build_id = add_text(adder, mapping.build_id);
    uint64_t key[] = {mapping.build_id.index ? mapping.build_id.index : mapping.path.index,
                      (mapping.limit - mapping.start + PAGE_BYTES - 1) / PAGE_BYTES,
                      mapping.file_offset, mapping.flags & MAPPING_IS_LINKED};
    bool added;
    MappingId sum_id = {interner_add(&adder->sum->mapping_keys, key, sizeof key, &added)};
    if (added) {
        MappingId new_id = profile_add_mapping(adder->to, mapping);
        g_assert(new_id.index == sum_id.index);
    }
    /* It has been looked up only as far as in every term. */
    adder->to->mappings.items[sum_id.index].flags &= mapping.flags;
    *known = sum_id.index + 1;
    return sum_id;
}

static FunctionId add_function(Adder *adder, FunctionId id)
{
    uint32_t *known = &adder->functions[id.index];
    if (!*known) {
        Function function = adder->from->functions.items[id.index];
        function.name = add_text(adder, function.name);
        function.system_name = add_text(adder, function.system_name);
        function.file = add_text(adder, function.file);
        function.mapping = MAPPING_NONE; /* it is the same function in another build */
        *known = profile_add_function(adder->to, function).index + 1;
    }
    return (FunctionId){*known - 1};
}

static LocationId add_location(Adder *adder, LocationId id)
{
    Profile *to = adder->to;
    Location location = adder->from->locations.items[id.index];
    uint64_t offset = location.address - profile_mapping(adder->from, location.mapping)->start;
    location.mapping = add_mapping(adder, location.mapping);
    location.address = profile_mapping(to, location.mapping)->start + offset;

    adder->key.count = 0;
    vec_push(&adder->key, offset);
    vec_push(&adder->key, (uint64_t)location.mapping.index << 1 | location.is_folded);
    size_t first_line = to->lines.count;
    for (uint32_t i = 0; i < location.lines.count; i++) {
        Line line = adder->from->lines.items[location.lines.first + i];
        line.function = add_function(adder, line.function);
        vec_push(&to->lines, line);
        vec_push(&adder->key, line.function.index);
        vec_push(&adder->key, (uint64_t)(uint32_t)line.number << 32 | (uint32_t)line.column);
    }
    bool added;
    LocationId sum_id = {interner_add(&adder->sum->location_keys, adder->key.items,
                                      adder->key.count * sizeof(uint64_t), &added)};
    location.lines.first = (uint32_t)first_line;
    if (added)
        vec_push(&to->locations, location);
    else
        to->lines.count = first_line;
    return sum_id;
}

/* All at once, because the order in which samples name them would miss the cache at each step. */
static void add_locations(Adder *adder)
{
    adder->keeps_location_ids = true;
    for (uint32_t i = 0; i < adder->from->locations.count; i++) {
        adder->locations[i] = add_location(adder, (LocationId){i});
        adder->keeps_location_ids &= adder->locations[i].index == i;
    }
}

static int compare_labels(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const Label *a = left, *b = right;
    return COMPARE(a->key.index, b->key.index);
}

static bool is_left_out(const Adder *adder, const Label *label)
{
    const char *key = profile_text(adder->from, label->key);
    return (adder->term.omits_ids && (g_str_equal(key, "pid") || g_str_equal(key, "tid"))) ||
           (adder->term.is_diff_base && g_str_equal(key, PROFILE_BASE_LABEL));
}

/* Returns an index into `label_sets`. The order of different keys does not matter. */
static uint32_t add_labels(Adder *adder, Span labels)
{
    Profile *to = adder->to;
    adder->labels.count = 0;
    for (uint32_t i = 0; i < labels.count; i++) {
        Label label = adder->from->labels.items[labels.first + i];
        if (is_left_out(adder, &label))
            continue;
        label.key = add_text(adder, label.key);
        label.text = add_text(adder, label.text);
        label.unit = add_text(adder, label.unit);
        vec_push(&adder->labels, label);
    }
    if (adder->term.is_diff_base) {
        Label mark = {.key = profile_add_text(to, PROFILE_BASE_LABEL)};
        mark.text = profile_add_text(to, "true");
        vec_push(&adder->labels, mark);
    }
    if (adder->labels.count > 1) /* this sort is stable */
        g_qsort_with_data(adder->labels.items, (int)adder->labels.count, sizeof(Label),
                          compare_labels, NULL);

    adder->key.count = 0;
    vec_each (label, &adder->labels) {
        vec_push(&adder->key, (uint64_t)label->key.index << 32 | label->text.index);
        vec_push(&adder->key, (uint64_t)label->number);
        vec_push(&adder->key, label->unit.index);
    }
    bool added;
    uint32_t set = interner_add(&adder->sum->label_keys, adder->key.items,
                                adder->key.count * sizeof(uint64_t), &added);
    if (added) {
        vec_push(&adder->sum->label_sets,
                 (Span){(uint32_t)to->labels.count, (uint32_t)adder->labels.count});
        vec_append(&to->labels, adder->labels.items, adder->labels.count);
    }
    return set;
}

static bool is_zero(const Profile *profile, const Sample *sample)
{
    size_t first = (size_t)(sample - profile->samples.items) * profile->types.count;
    for (size_t i = first; i < first + profile->types.count; i++) {
        if (profile->values.items[i].value || profile->values.items[i].variance != 0)
            return false;
    }
    return true;
}

/* Returns the index of the sum's sample with this stack and these labels. */
static size_t find_sample(Adder *adder, const Sample *sample)
{
    Profile *to = adder->to;
    size_t depth = sample->stack.count;
    vec_extend_to(&adder->stack, depth + 1);
    LocationId *stack = adder->stack.items;
    for (size_t i = 0; i < depth; i++) {
        LocationId id = adder->from->stacks.items[sample->stack.first + i];
        stack[i] = adder->keeps_location_ids ? id : adder->locations[id.index];
    }
    /* Stacks are most of a profile. A digest of 128 bits saves holding each twice. */
    uint32_t set = add_labels(adder, sample->labels);
    stack[depth].index = set;
    XXH128_hash_t digest = XXH3_128bits(stack, (depth + 1) * sizeof *stack);
    bool added;
    size_t index = interner_add(&adder->sum->sample_keys, &digest, sizeof digest, &added);
    if (added) {
        vec_push(&to->samples, (Sample){{(uint32_t)to->stacks.count, (uint32_t)depth},
                                        adder->sum->label_sets.items[set]});
        vec_append(&to->stacks, stack, depth);
        vec_extend_to(&to->values, to->samples.count * to->types.count);
    }
    return index;
}

static void add_samples(Adder *adder)
{
    const Profile *from = adder->from;
    size_t width = from->types.count;
    for (size_t i = 0; i < from->samples.count; i++) {
        if (is_zero(from, &from->samples.items[i]))
            continue;
        size_t index = find_sample(adder, &from->samples.items[i]);
        for (size_t type = 0; type < width; type++) {
            Estimate value = from->values.items[i * width + type];
            if (adder->term.is_negated)
                value.value = -MAX(value.value, -INT64_MAX);
            estimate_add(&adder->to->values.items[index * width + type], value);
        }
    }
}

/* What only the first term decides. */
static void begin(Adder *adder)
{
    Profile *to = adder->to;
    const Profile *from = adder->from;
    vec_each (type, &from->types)
        vec_push(&to->types, add_type(adder, *type));
    to->drop_frames = add_text(adder, from->drop_frames);
    to->keep_frames = add_text(adder, from->keep_frames);
    to->has_exact_total = to->is_recorded = true;
}

static void add_comments(Adder *adder)
{
    Profile *to = adder->to;
    g_auto(Interner) seen = {0};
    vec_each (comment, &to->comments)
        interner_add(&seen, comment, sizeof *comment, NULL);
    vec_each (comment, &adder->from->comments) {
        TextId text = add_text(adder, *comment);
        bool added;
        interner_add(&seen, &text, sizeof text, &added);
        if (added)
            vec_push(&to->comments, text);
    }
}

static void add_header(Adder *adder)
{
    Profile *to = adder->to;
    const Profile *from = adder->from;
    if (!to->period_type.name.index) {
        to->period_type = add_type(adder, from->period_type);
        to->period = from->period_type.name.index ? from->period : MAX(to->period, from->period);
    } else if (from->period_type.name.index) {
        to->period = MAX(to->period, from->period);
    }
    if (from->start_unix_ns && (!to->start_unix_ns || from->start_unix_ns < to->start_unix_ns))
        to->start_unix_ns = from->start_unix_ns;
    if (__builtin_add_overflow(to->duration_ns, from->duration_ns, &to->duration_ns))
        to->duration_ns = INT64_MAX;
    if (!to->default_type.index)
        to->default_type = add_text(adder, from->default_type);
    if (!to->doc_url.index)
        to->doc_url = add_text(adder, from->doc_url);
    /* The parts of a difference are no shares of its total. */
    to->has_exact_total &= from->has_exact_total && !adder->term.is_negated;
    to->is_difference |= adder->term.is_negated;
    to->is_recorded &= from->is_recorded;
    notes_add_all(&to->notes, &from->notes);
    add_comments(adder);
    if (!to->mappings.count && from->mappings.count)
        add_mapping(adder, (MappingId){0}); /* the program's stays the first */
}

bool profile_sum_add(ProfileSum *sum, Profile *profile, ProfileTerm term, GError **error)
{
    bool is_first = !sum->profile;
    if (is_first)
        sum->profile = profile_new();
    else if (!profile_reconcile(sum->profile, profile, error))
        return false;

    g_auto(Arena) scratch = {0};
    Adder adder = {sum, sum->profile, profile, .term = term};
    adder.texts = arena_new(&scratch, uint32_t, interner_count(&profile->texts));
    adder.mappings = arena_new(&scratch, uint32_t, profile->mappings.count);
    adder.functions = arena_new(&scratch, uint32_t, profile->functions.count);
    adder.locations = arena_new(&scratch, LocationId, profile->locations.count);
    vec_reserve(&adder.key, 1);
    if (is_first)
        begin(&adder);
    add_header(&adder);
    add_locations(&adder);
    add_samples(&adder);
    vec_clear(&adder.key);
    vec_clear(&adder.stack);
    vec_clear(&adder.labels);
    return true;
}

static bool is_kept(Profile *profile, Sample *sample, G_GNUC_UNUSED void *context)
{
    return !is_zero(profile, sample);
}

Profile *profile_sum_finish(ProfileSum *sum)
{
    Profile *profile = g_steal_pointer(&sum->profile);
    profile_keep_samples(profile, is_kept, NULL);
    profile->chosen = profile_default_type(profile);
    return profile;
}
