#include "formats/pprof.h"

#include "base/text.h"
#include "formats/gzip.h"

#include <pprof.pb-c.h>

/* protobuf-c wants each repeated message as an array of pointers. */
#define new_messages(arena, Type, count, initial)           \
    ({                                                      \
        Type *items_ = arena_new(arena, Type, count);       \
        Type **pointers_ = arena_new(arena, Type *, count); \
        for (size_t i_ = 0; i_ < (count); i_++) {           \
            items_[i_] = (Type)initial;                     \
            pointers_[i_] = &items_[i_];                    \
        }                                                   \
        pointers_;                                          \
    })

static void convert_type(ValueType type, Pprof__ValueType *out)
{
    out->name_text = type.name.index;
    out->unit_text = type.unit.index;
}

static void convert_types(const Profile *profile, Arena *arena, Pprof__Profile *out)
{
    out->n_types = profile->types.count;
    out->types = new_messages(arena, Pprof__ValueType, out->n_types + 1, PPROF__VALUE_TYPE__INIT);
    for (size_t i = 0; i < out->n_types; i++)
        convert_type(profile->types.items[i], out->types[i]);
    out->period_type = out->types[out->n_types];
    convert_type(profile->period_type, out->period_type);
    out->default_type_text = profile->types.items[profile->chosen].name.index;
}

/* The profile's texts keep their indices, and its notes follow them. */
static void convert_texts(const Profile *profile, Arena *arena, Pprof__Profile *out)
{
    size_t text_count = interner_count(&profile->texts);
    out->n_comments_text = profile->notes.count;
    out->comments_text = arena_new(arena, int64_t, out->n_comments_text);
    out->n_texts = text_count + profile->notes.count;
    out->texts = arena_new(arena, char *, out->n_texts);

    for (size_t i = 0; i < out->n_texts; i++) {
        g_autofree char *text =
            text_printable(i < text_count ? profile_text(profile, (TextId){(uint32_t)i})
                                          : profile->notes.items[i - text_count]);
        size_t size = strlen(text) + 1;
        out->texts[i] = memcpy(arena_alloc(arena, size), text, size);
    }
    for (size_t i = 0; i < out->n_comments_text; i++)
        out->comments_text[i] = (int64_t)(text_count + i);
}

static void convert_sample(const Profile *profile, size_t index, Arena *arena, Pprof__Sample *out)
{
    const Sample *sample = &profile->samples.items[index];
    out->n_location_ids = sample->stack.count;
    out->location_ids = arena_new(arena, uint64_t, out->n_location_ids);
    for (size_t i = 0; i < out->n_location_ids; i++)
        out->location_ids[i] = profile->stacks.items[sample->stack.first + i].index + 1;

    out->n_values = profile->types.count;
    out->values = arena_new(arena, int64_t, out->n_values);
    for (size_t i = 0; i < out->n_values; i++)
        out->values[i] = profile->values.items[index * out->n_values + i].value;

    out->n_labels = sample->labels.count;
    out->labels = new_messages(arena, Pprof__Label, out->n_labels, PPROF__LABEL__INIT);
    for (size_t i = 0; i < out->n_labels; i++) {
        const Label *label = &profile->labels.items[sample->labels.first + i];
        out->labels[i]->key_text = label->key.index;
        out->labels[i]->value_text = label->text.index;
        out->labels[i]->number = label->number;
    }
}

static void convert_mapping(const Profile *profile, size_t index, Pprof__Mapping *out)
{
    out->id = index + 1;
    out->path_text = profile->mappings.items[index].path.index;
    out->build_id_text = profile->mappings.items[index].build_id.index;
    /* All that can be known is here already, and the file at that path may be another by now. */
    out->has_functions = out->has_files = out->has_lines = out->has_inlines = true;
}

static void convert_location(const Profile *profile, size_t index, Arena *arena,
                             Pprof__Location *out)
{
    const Location *location = &profile->locations.items[index];
    out->id = index + 1;
    out->mapping_id = location->mapping.index + 1;
    out->address = location->address;
    out->n_lines = location->lines.count;
    out->lines = new_messages(arena, Pprof__Line, out->n_lines, PPROF__LINE__INIT);
    for (size_t i = 0; i < out->n_lines; i++) {
        const Line *line = &profile->lines.items[location->lines.first + i];
        out->lines[i]->function_id = line->function.index + 1;
        out->lines[i]->number = line->number;
    }
}

static void convert_function(const Profile *profile, size_t index, Pprof__Function *out)
{
    const Function *function = &profile->functions.items[index];
    out->id = index + 1;
    out->name_text = function->name.index;
    /* pprof demangles a name again, more roughly, if it equals the system name. */
    if (function->system_name.index != function->name.index)
        out->system_name_text = function->system_name.index;
    out->file_text = function->file.index;
    out->start_line = function->start_line;
}

static void convert_code(const Profile *profile, Arena *arena, Pprof__Profile *out)
{
    out->n_mappings = profile->mappings.count;
    out->mappings = new_messages(arena, Pprof__Mapping, out->n_mappings, PPROF__MAPPING__INIT);
    for (size_t i = 0; i < out->n_mappings; i++)
        convert_mapping(profile, i, out->mappings[i]);

    out->n_locations = profile->locations.count;
    out->locations = new_messages(arena, Pprof__Location, out->n_locations, PPROF__LOCATION__INIT);
    for (size_t i = 0; i < out->n_locations; i++) {
        convert_location(profile, i, arena, out->locations[i]);
        /* Addresses are those of the file, so each mapping starts at 0 and only has to reach. */
        Pprof__Mapping *mapping = out->mappings[profile->locations.items[i].mapping.index];
        mapping->limit = MAX(mapping->limit, out->locations[i]->address + 1);
    }

    out->n_functions = profile->functions.count;
    out->functions = new_messages(arena, Pprof__Function, out->n_functions, PPROF__FUNCTION__INIT);
    for (size_t i = 0; i < out->n_functions; i++)
        convert_function(profile, i, out->functions[i]);
}

void pprof_write(const Profile *profile, FILE *out)
{
    g_auto(Arena) arena = {0};
    Pprof__Profile message = PPROF__PROFILE__INIT;
    message.start_unix_ns = profile->start_unix_ns;
    message.duration_ns = profile->duration_ns;
    message.period = profile->period;
    convert_types(profile, &arena, &message);
    convert_texts(profile, &arena, &message);
    convert_code(profile, &arena, &message);

    message.n_samples = profile->samples.count;
    message.samples = new_messages(&arena, Pprof__Sample, message.n_samples, PPROF__SAMPLE__INIT);
    for (size_t i = 0; i < message.n_samples; i++)
        convert_sample(profile, i, &arena, message.samples[i]);

    g_autofree uint8_t *packed = g_malloc(pprof__profile__get_packed_size(&message));
    gzip_write(packed, pprof__profile__pack(&message, packed), out);
}
