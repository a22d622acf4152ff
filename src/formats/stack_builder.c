#include "formats/stack_builder.h"

#include "base/error.h"

void builder_clear(StackBuilder *builder)
{
    vec_clear(&builder->stack);
    vec_clear(&builder->labels);
    vec_clear(&builder->magnitudes);
    vec_clear(&builder->key);
    interner_clear(&builder->location_keys);
    interner_clear(&builder->sample_keys);
    interner_clear(&builder->label_keys);
    vec_clear(&builder->label_sets);
}

TextId builder_text(StackBuilder *builder, Slice text)
{
    if (slice_is_empty(text))
        return (TextId){0};
    return (TextId){interner_add(&builder->profile->texts, text.at, slice_size(text), NULL)};
}

ValueType builder_value_type(StackBuilder *builder, const char *name, const char *unit)
{
    ValueType type = {.name = profile_add_text(builder->profile, name)};
    type.unit = profile_add_text(builder->profile, unit);
    return type;
}

FunctionId builder_function(StackBuilder *builder, TextId name, TextId file)
{
    Function function = {.name = name, .system_name = name, .file = file, .mapping = MAPPING_NONE};
    return profile_add_function(builder->profile, function);
}

void builder_add_type(StackBuilder *builder, const char *name, const char *unit)
{
    Profile *profile = builder->profile;
    profile->chosen = profile->types.count;
    vec_push(&profile->types, builder_value_type(builder, name, unit));
    vec_push(&builder->magnitudes, 0);
}

bool builder_push(StackBuilder *builder, LocationId location, GError **error)
{
    if (builder->stack.count == STACK_LIMIT_FRAMES)
        return error_set(error, "a stack is deeper than the limit of %d frames",
                         STACK_LIMIT_FRAMES);
    vec_push(&builder->stack, location);
    return true;
}

bool builder_push_address(StackBuilder *builder, uint64_t address, GError **error)
{
    return builder_push(builder, builder_location(builder, address, MAPPING_NONE, NULL, 0), error);
}

static void extend_key(StackBuilder *builder, const void *words, size_t size)
{
    vec_append(&builder->key, words, size / sizeof(uint32_t));
}

static uint32_t intern_key(StackBuilder *builder, Interner *interner, bool *added)
{
    size_t size = builder->key.count * sizeof(uint32_t);
    builder->key.count = 0;
    return interner_add(interner, builder->key.items, size, added);
}

LocationId builder_location(StackBuilder *builder, uint64_t address, MappingId mapping,
                            const Line *lines, size_t line_count)
{
    extend_key(builder, &address, sizeof address);
    vec_push(&builder->key, mapping.index);
    if (lines)
        extend_key(builder, lines, line_count * sizeof *lines);
    bool added;
    LocationId id = {intern_key(builder, &builder->location_keys, &added)};
    if (added) {
        Profile *profile = builder->profile;
        Span span = {(uint32_t)profile->lines.count, (uint32_t)line_count};
        if (lines)
            vec_append(&profile->lines, lines, line_count);
        vec_push(&profile->locations, (Location){address, mapping, span, false});
    }
    return id;
}

static uint32_t intern_labels(StackBuilder *builder)
{
    vec_push(&builder->key, (uint32_t)builder->labels.count);
    vec_each (label, &builder->labels) {
        uint32_t texts[] = {label->key.index, label->text.index, label->unit.index};
        extend_key(builder, texts, sizeof texts);
        extend_key(builder, &label->number, sizeof label->number);
    }
    bool added;
    uint32_t index = intern_key(builder, &builder->label_keys, &added);
    if (added) {
        Profile *profile = builder->profile;
        vec_push(&builder->label_sets,
                 (Span){(uint32_t)profile->labels.count, (uint32_t)builder->labels.count});
        vec_append(&profile->labels, builder->labels.items, builder->labels.count);
    }
    return index;
}

bool builder_add_sample(StackBuilder *builder, const int64_t *values, GError **error)
{
    Profile *profile = builder->profile;
    size_t width = profile->types.count;
    for (size_t i = 0; i < width; i++) {
        int64_t *sum = &builder->magnitudes.items[i];
        if (values[i] == INT64_MIN || __builtin_add_overflow(*sum, ABS(values[i]), sum))
            return error_set(error, "the values add up to more than 63 bits hold");
    }
    if (profile->stacks.count + builder->stack.count > UINT32_MAX)
        return error_set(error, "the stacks have more than %u frames in all", UINT32_MAX);

    uint32_t labels = intern_labels(builder);
    vec_push(&builder->key, labels);
    extend_key(builder, builder->stack.items, builder->stack.count * sizeof(LocationId));
    bool added;
    builder->last_sample = intern_key(builder, &builder->sample_keys, &added);
    if (added) {
        Span stack = {(uint32_t)profile->stacks.count, (uint32_t)builder->stack.count};
        vec_append(&profile->stacks, builder->stack.items, builder->stack.count);
        vec_push(&profile->samples, (Sample){stack, builder->label_sets.items[labels]});
        vec_extend_to(&profile->values, profile->samples.count * width);
    }
    for (size_t i = 0; i < width; i++)
        profile->values.items[builder->last_sample * width + i].value += values[i];
    builder->stack.count = builder->labels.count = 0;
    return true;
}

int64_t builder_round(double value, double *carry)
{
    double whole = floor(value + *carry + 0.5);
    *carry += value - whole;
    return builder_truncate(whole);
}

int64_t builder_truncate(double value)
{
    return fabs(value) < 0x1p63 ? (int64_t)value : INT64_MIN;
}
