/* Reads profile.proto straight into a profile's arrays, with no tree of messages in between.
 *
 * After the outline come three rounds. The first counts what each batch of samples holds, so that a
 * profile too large is refused before it takes memory, and so that each batch has its own part of
 * the arrays. The second reads what others refer to, and the third the locations and samples. The
 * jobs of a round write nothing that another of them uses. */
#include "formats/pprof.h"

#include "base/error.h"
#include "base/parallel.h"
#include "formats/id_table.h"
#include "formats/pprof_outline.h"

#include <inttypes.h>

enum {
    IDS_AHEAD = 64,
    MAX_LINES = 1024, /* of a location, which a stack can repeat at a byte a time */
    THREADED_FROM_BYTES = 256 << 10,
    INTERNED_ITEM_BYTES = 64, /* about what an interner spends on a key */
};

#define BIT(number) (1u << (number))
#define FIELDS_UP_TO(last) (BIT((last) + 1) - 2)

typedef struct {
    size_t frames;
    size_t labels;
} BatchSize;

typedef struct {
    Profile *profile;
    PprofOutline outline;
    bool uses_threads;
    bool has_function_ids;
    VEC(BatchSize) starts; /* by batch, and for the end: what comes before it */
    size_t line_count;
    VEC(TextId) texts; /* by the file's index */
    IdTable mappings;
    IdTable functions;
    IdTable locations;
} Reader;

/* Reads a message that holds only numbers into `numbers`, by field number. */
static inline bool read_numbers(const PprofWalk *walk, Cursor message, unsigned last,
                                uint64_t *numbers, GError **error)
{
    memset(numbers, 0, (last + 1) * sizeof *numbers);
    for (WireField field; cursor_left(&message);) {
        if (!pprof_walk_field(walk, &message, FIELDS_UP_TO(last), 0, &field, error))
            return false;
        if (field.number <= last)
            numbers[field.number] = field.value;
    }
    return true;
}

static bool find_text(const Reader *reader, const PprofWalk *walk, uint64_t index, TextId *text,
                      GError **error)
{
    if (index >= reader->texts.count)
        return pprof_walk_fail(walk, error, "it names string %" PRId64 ", but there are only %zu",
                               (int64_t)index, reader->texts.count);
    *text = reader->texts.items[index];
    return true;
}

static bool define(IdTable *table, const PprofWalk *walk, uint64_t id, uint32_t index,
                   GError **error)
{
    return id_table_add(table, id, index) ||
           pprof_walk_fail(walk, error, "its id %" PRIu64 " is a duplicate", id);
}

/* A number that no source file reaches is as good as unknown. */
static int32_t to_line(uint64_t number)
{
    return (int64_t)number == (int32_t)number ? (int32_t)number : 0;
}

/* Our texts end at a NUL, so one within is spelled out. */
static TextId add_text(Profile *profile, Cursor bytes)
{
    if (!memchr(bytes.at, 0, cursor_left(&bytes)))
        return (TextId){interner_add(&profile->texts, bytes.at, cursor_left(&bytes), NULL)};
    g_autoptr(GString) text = g_string_new(NULL);
    for (; bytes.at < bytes.end; bytes.at++) {
        if (*bytes.at)
            g_string_append_c(text, (char)*bytes.at);
        else
            g_string_append(text, "\\x00");
    }
    return profile_add_text(profile, text->str);
}

static bool read_type(const Reader *reader, const PprofWalk *walk, Cursor message, ValueType *type,
                      GError **error)
{
    uint64_t fields[PPROF_TYPE_UNIT + 1];
    return read_numbers(walk, message, PPROF_TYPE_UNIT, fields, error) &&
           find_text(reader, walk, fields[PPROF_TYPE_NAME], &type->name, error) &&
           find_text(reader, walk, fields[PPROF_TYPE_UNIT], &type->unit, error);
}

static bool read_mapping(Reader *reader, const PprofWalk *walk, Cursor message, GError **error)
{
    uint64_t fields[PPROF_MAPPING_HAS_INLINES + 1];
    if (!read_numbers(walk, message, PPROF_MAPPING_HAS_INLINES, fields, error))
        return false;
    if (!fields[PPROF_MAPPING_ID])
        return pprof_walk_fail(walk, error, "its id is 0, which stands for no mapping");
    Mapping mapping = {.start = fields[PPROF_MAPPING_START],
                       .limit = fields[PPROF_MAPPING_LIMIT],
                       .file_offset = fields[PPROF_MAPPING_FILE_OFFSET]};
    for (unsigned i = PPROF_MAPPING_HAS_FUNCTIONS; i <= PPROF_MAPPING_HAS_INLINES; i++)
        mapping.flags |= fields[i] ? BIT(i - PPROF_MAPPING_HAS_FUNCTIONS) : 0;
    return find_text(reader, walk, fields[PPROF_MAPPING_PATH], &mapping.path, error) &&
           find_text(reader, walk, fields[PPROF_MAPPING_BUILD_ID], &mapping.build_id, error) &&
           define(&reader->mappings, walk, fields[PPROF_MAPPING_ID],
                  profile_add_mapping(reader->profile, mapping).index, error);
}

/* Some .NET profilers give no function an id, and name each by its place, from 1. Counting from 0
 * cannot be mistaken for that, because a line would then name a function that is not there. */
static bool has_function_ids(const Reader *reader)
{
    PprofWalk walk = reader->outline.kinds[PPROF_FUNCTION];
    uint64_t fields[PPROF_FUNCTION_ID + 1] = {0};
    for (WireField item; !fields[PPROF_FUNCTION_ID] && pprof_walk_next(&walk, &item);)
        read_numbers(&walk, item.bytes, PPROF_FUNCTION_ID, fields, NULL);
    return fields[PPROF_FUNCTION_ID];
}

static bool read_function(Reader *reader, const PprofWalk *walk, Cursor message, GError **error)
{
    uint64_t fields[PPROF_FUNCTION_START_LINE + 1];
    if (!read_numbers(walk, message, PPROF_FUNCTION_START_LINE, fields, error))
        return false;
    uint64_t id = reader->has_function_ids ? fields[PPROF_FUNCTION_ID] : walk->passed;
    Function function = {.start_line = to_line(fields[PPROF_FUNCTION_START_LINE]),
                         .mapping = MAPPING_NONE};
    return find_text(reader, walk, fields[PPROF_FUNCTION_NAME], &function.name, error) &&
           find_text(reader, walk, fields[PPROF_FUNCTION_SYSTEM_NAME], &function.system_name,
                     error) &&
           find_text(reader, walk, fields[PPROF_FUNCTION_FILE], &function.file, error) &&
           define(&reader->functions, walk, id,
                  profile_add_function(reader->profile, function).index, error);
}

static bool read_comments(const Reader *reader, const PprofWalk *walk, Cursor list, GError **error)
{
    while (cursor_left(&list)) {
        TextId text = {0};
        if (!find_text(reader, walk, cursor_varint(&list), &text, error))
            return false;
        vec_push(&reader->profile->comments, text);
    }
    return !list.failed || pprof_walk_fail(walk, error, "a number in it is cut short");
}

static bool read_definition(Reader *reader, const PprofWalk *walk, const WireField *item,
                            GError **error)
{
    Profile *profile = reader->profile;
    switch (walk->kind) {
    case PPROF_STRING:
        vec_push(&reader->texts, add_text(profile, item->bytes));
        return true;
    case PPROF_TYPE:
        vec_push(&profile->types, (ValueType){0});
        return read_type(reader, walk, item->bytes, vec_last(&profile->types), error);
    case PPROF_MAPPING:
        return read_mapping(reader, walk, item->bytes, error);
    case PPROF_FUNCTION:
        return read_function(reader, walk, item->bytes, error);
    case PPROF_DROP_FRAMES:
        return find_text(reader, walk, item->value, &profile->drop_frames, error);
    case PPROF_KEEP_FRAMES:
        return find_text(reader, walk, item->value, &profile->keep_frames, error);
    case PPROF_START_UNIX_NS:
        profile->start_unix_ns = (int64_t)item->value;
        return true;
    case PPROF_DURATION_NS:
        profile->duration_ns = (int64_t)item->value;
        return true;
    case PPROF_PERIOD_TYPE:
        return read_type(reader, walk, item->bytes, &profile->period_type, error);
    case PPROF_PERIOD:
        profile->period = (int64_t)item->value;
        return true;
    case PPROF_COMMENTS:
        return read_comments(reader, walk, item->bytes, error);
    case PPROF_DEFAULT_TYPE:
        return find_text(reader, walk, item->value, &profile->default_type, error);
    case PPROF_DOC_URL:
        return find_text(reader, walk, item->value, &profile->doc_url, error);
    default:
        g_assert_not_reached();
    }
}

static bool read_definitions_of(Reader *reader, PprofField kind, GError **error)
{
    PprofWalk walk = reader->outline.kinds[kind];
    for (WireField item; pprof_walk_next(&walk, &item);) {
        if (!read_definition(reader, &walk, &item, error))
            return false;
    }
    return true;
}

/* All but locations and samples. */
static bool read_definitions(Reader *reader, GError **error)
{
    id_table_init(&reader->mappings, reader->outline.kinds[PPROF_MAPPING].count);
    id_table_init(&reader->functions, reader->outline.kinds[PPROF_FUNCTION].count);
    reader->has_function_ids = has_function_ids(reader);
    bool is_read = read_definitions_of(reader, PPROF_STRING, error);
    for (PprofField kind = PPROF_TYPE; is_read && kind < PPROF_FIELD_END; kind++) {
        if (kind != PPROF_STRING && kind != PPROF_LOCATION && kind != PPROF_SAMPLE)
            is_read = read_definitions_of(reader, kind, error);
    }
    return is_read;
}

static inline bool read_location_field(const PprofWalk *walk, Cursor *message, WireField *field,
                                       GError **error)
{
    uint32_t nested = BIT(PPROF_LOCATION_LINE);
    return pprof_walk_field(walk, message, FIELDS_UP_TO(PPROF_LOCATION_IS_FOLDED) & ~nested, nested,
                            field, error);
}

static bool index_locations(Reader *reader, GError **error)
{
    PprofWalk walk = reader->outline.kinds[PPROF_LOCATION];
    id_table_init(&reader->locations, walk.count);
    for (WireField item, field; pprof_walk_next(&walk, &item);) {
        uint64_t id = 0;
        while (cursor_left(&item.bytes)) {
            if (!read_location_field(&walk, &item.bytes, &field, error))
                return false;
            id = field.number == PPROF_LOCATION_ID ? field.value : id;
            reader->line_count += field.number == PPROF_LOCATION_LINE;
        }
        if (!define(&reader->locations, &walk, id, (uint32_t)walk.passed - 1, error))
            return false;
    }
    return true;
}

static bool read_line(const Reader *reader, const PprofWalk *walk, Cursor message, Line *line,
                      GError **error)
{
    uint64_t fields[PPROF_LINE_COLUMN + 1];
    if (!read_numbers(walk, message, PPROF_LINE_COLUMN, fields, error))
        return false;
    *line = (Line){{id_table_find(&reader->functions, fields[PPROF_LINE_FUNCTION])},
                   to_line(fields[PPROF_LINE_NUMBER]),
                   to_line(fields[PPROF_LINE_COLUMN])};
    return line->function.index != ID_UNKNOWN ||
           pprof_walk_fail(walk, error, "there is no function with the id %" PRIu64,
                           fields[PPROF_LINE_FUNCTION]);
}

static bool read_locations(const Reader *reader, GError **error)
{
    Profile *profile = reader->profile;
    PprofWalk walk = reader->outline.kinds[PPROF_LOCATION];
    uint32_t next_line = 0;
    for (WireField item, field; pprof_walk_next(&walk, &item);) {
        Location location = {.mapping = MAPPING_NONE, .lines.first = next_line};
        while (cursor_left(&item.bytes)) {
            if (!read_location_field(&walk, &item.bytes, &field, error))
                return false;
            /* Some producers name a mapping that they leave out: ID_UNKNOWN is MAPPING_NONE. */
            if (field.number == PPROF_LOCATION_MAPPING)
                location.mapping.index = id_table_find(&reader->mappings, field.value);
            else if (field.number == PPROF_LOCATION_ADDRESS)
                location.address = field.value;
            else if (field.number == PPROF_LOCATION_IS_FOLDED)
                location.is_folded = field.value;
            else if (field.number == PPROF_LOCATION_LINE &&
                     !read_line(reader, &walk, field.bytes, &profile->lines.items[next_line++],
                                error))
                return false;
        }
        location.lines.count = next_line - location.lines.first;
        if (location.lines.count > MAX_LINES)
            return pprof_walk_fail(&walk, error,
                                   "it has more than the limit of %d inlined functions", MAX_LINES);
        profile->locations.items[walk.passed - 1] = location;
    }
    return true;
}

static inline bool read_sample_field(const PprofWalk *walk, Cursor *message, WireField *field,
                                     GError **error)
{
    return pprof_walk_field(walk, message, FIELDS_UP_TO(PPROF_SAMPLE_VALUES),
                            FIELDS_UP_TO(PPROF_SAMPLE_LABEL), field, error);
}

static bool measure_batch(Reader *reader, size_t batch, GError **error)
{
    PprofWalk walk = reader->outline.batches.items[batch];
    size_t type_count = reader->outline.kinds[PPROF_TYPE].count;
    BatchSize size = {0};
    for (WireField item, field; pprof_walk_next(&walk, &item);) {
        size_t value_count = 0;
        while (cursor_left(&item.bytes)) {
            if (!read_sample_field(&walk, &item.bytes, &field, error))
                return false;
            if (field.number == PPROF_SAMPLE_LOCATIONS)
                size.frames += wire_count_varints(field.bytes);
            else if (field.number == PPROF_SAMPLE_VALUES)
                value_count += wire_count_varints(field.bytes);
            size.labels += field.number == PPROF_SAMPLE_LABEL;
        }
        if (value_count != type_count)
            return pprof_walk_fail(&walk, error, "it has %zu values for %zu sample types",
                                   value_count, type_count);
    }
    reader->starts.items[batch + 1] = size;
    return true;
}

static bool read_stack(const Reader *reader, const PprofWalk *walk, Cursor *list, Span *stack,
                       GError **error)
{
    LocationId *frames = reader->profile->stacks.items;
    uint32_t next = stack->first + stack->count;
    Cursor rest = *list;
    while (cursor_left(&rest)) {
        /* Decoding runs ahead, so that the look-ups, which often miss the cache, overlap. */
        uint64_t ids[IDS_AHEAD];
        size_t count = 0;
        for (; count < IDS_AHEAD && cursor_left(&rest); count++) {
            ids[count] = wire_varint(&rest);
            id_table_prefetch(&reader->locations, ids[count]);
        }
        if (rest.failed)
            break;
        for (size_t i = 0; i < count; i++) {
            uint32_t index = id_table_find(&reader->locations, ids[i]);
            if (index == ID_UNKNOWN)
                return pprof_walk_fail(walk, error, "there is no location with the id %" PRIu64,
                                       ids[i]);
            frames[next++].index = index;
        }
    }
    stack->count = next - stack->first;
    *list = rest;
    return true;
}

static bool read_label(const Reader *reader, const PprofWalk *walk, Cursor message, Span *labels,
                       GError **error)
{
    uint64_t fields[PPROF_LABEL_UNIT + 1];
    Label label = {0};
    if (!read_numbers(walk, message, PPROF_LABEL_UNIT, fields, error) ||
        !find_text(reader, walk, fields[PPROF_LABEL_KEY], &label.key, error) ||
        !find_text(reader, walk, fields[PPROF_LABEL_TEXT], &label.text, error) ||
        (!label.text.index &&
         !find_text(reader, walk, fields[PPROF_LABEL_UNIT], &label.unit, error)))
        return false;
    label.number = label.text.index ? 0 : (int64_t)fields[PPROF_LABEL_NUMBER];
    /* A bare 0 and an empty text look alike on the wire, and count as no label. */
    if (label.text.index || label.number || label.unit.index)
        reader->profile->labels.items[labels->first + labels->count++] = label;
    return true;
}

static bool read_sample(const Reader *reader, const PprofWalk *walk, Cursor message, Sample *sample,
                        GError **error)
{
    const Profile *profile = reader->profile;
    Estimate *values = &profile->values.items[(walk->passed - 1) * profile->types.count];
    for (WireField field; cursor_left(&message);) {
        if (!read_sample_field(walk, &message, &field, error) ||
            (field.number == PPROF_SAMPLE_LOCATIONS &&
             !read_stack(reader, walk, &field.bytes, &sample->stack, error)) ||
            (field.number == PPROF_SAMPLE_LABEL &&
             !read_label(reader, walk, field.bytes, &sample->labels, error)))
            return false;
        while (field.number == PPROF_SAMPLE_VALUES && cursor_left(&field.bytes)) {
            Estimate value = {.value = (int64_t)cursor_varint(&field.bytes)};
            if (!field.bytes.failed)
                *values++ = value;
        }
        if (field.bytes.failed)
            return pprof_walk_fail(walk, error, "a number in it is cut short or too long");
    }
    return true;
}

static bool read_batch(const Reader *reader, size_t batch, GError **error)
{
    PprofWalk walk = reader->outline.batches.items[batch];
    BatchSize next = reader->starts.items[batch];
    for (WireField item; pprof_walk_next(&walk, &item);) {
        Sample sample = {{(uint32_t)next.frames, 0}, {(uint32_t)next.labels, 0}};
        if (!read_sample(reader, &walk, item.bytes, &sample, error))
            return false;
        reader->profile->samples.items[walk.passed - 1] = sample;
        next.frames += sample.stack.count;
        next.labels += sample.labels.count;
    }
    return true;
}

typedef bool (*Step)(Reader *reader, size_t index, GError **error);

typedef struct {
    Reader *reader;
    Step step;
    GError **errors; /* by job */
} Round;

static void run_step(void *context, size_t index)
{
    const Round *round = context;
    round->step(round->reader, index, &round->errors[index]);
}

/* The error is that of the first job that has one, however the threads ran. */
static bool run_round(Reader *reader, size_t count, Step step, GError **error)
{
    g_auto(Arena) scratch = {0};
    GError **errors = arena_new(&scratch, GError *, count);
    Round round = {reader, step, errors};
    if (reader->uses_threads)
        parallel_run(count, run_step, &round);
    for (size_t i = 0; !reader->uses_threads && i < count; i++)
        run_step(&round, i);

    bool is_done = true;
    for (size_t i = 0; i < count; i++) {
        if (errors[i])
            g_propagate_error(is_done ? error : NULL, errors[i]);
        is_done &= !errors[i];
    }
    return is_done;
}

static bool define_step(Reader *reader, size_t index, GError **error)
{
    return index ? index_locations(reader, error) : read_definitions(reader, error);
}

static bool fill_step(Reader *reader, size_t index, GError **error)
{
    return index ? read_batch(reader, index - 1, error) : read_locations(reader, error);
}

static bool check_size(const Reader *reader, size_t limit_bytes, GError **error)
{
    const PprofWalk *kinds = reader->outline.kinds;
    BatchSize all = *vec_last(&reader->starts);
    size_t sample_bytes = sizeof(Sample) + kinds[PPROF_TYPE].count * sizeof(Estimate);
    size_t interned = kinds[PPROF_STRING].count + kinds[PPROF_FUNCTION].count +
                      kinds[PPROF_MAPPING].count + kinds[PPROF_TYPE].count;
    size_t size = kinds[PPROF_SAMPLE].count * sample_bytes + all.frames * sizeof(LocationId) +
                  all.labels * sizeof(Label) + kinds[PPROF_LOCATION].count * sizeof(Location) +
                  reader->line_count * sizeof(Line) + interned * INTERNED_ITEM_BYTES +
                  cursor_left(&kinds[PPROF_COMMENTS].rest) * sizeof(TextId);
    return size <= limit_bytes ||
           error_set(error,
                     "the profile would take %zu MiB of memory, and the limit for a file of its "
                     "size is %zu MiB",
                     size >> 20, limit_bytes >> 20);
}

/* The threads that fill an array are the first to touch its pages. */
#define vec_allot(vec, length) (vec_reserve(vec, length), (vec)->count = (length))

static bool read_profile(Reader *reader, size_t limit_bytes, GError **error)
{
    size_t batch_count = reader->outline.batches.count;
    vec_extend_to(&reader->starts, batch_count + 1);
    if (!run_round(reader, batch_count, measure_batch, error))
        return false;
    BatchSize *starts = reader->starts.items;
    for (size_t i = 0; i < batch_count; i++) {
        starts[i + 1].frames += starts[i].frames;
        starts[i + 1].labels += starts[i].labels;
    }
    /* The second check knows the number of lines. */
    if (!check_size(reader, limit_bytes, error) || !run_round(reader, 2, define_step, error) ||
        !check_size(reader, limit_bytes, error))
        return false;

    Profile *profile = reader->profile;
    vec_allot(&profile->locations, reader->outline.kinds[PPROF_LOCATION].count);
    vec_allot(&profile->lines, reader->line_count);
    vec_allot(&profile->samples, reader->outline.kinds[PPROF_SAMPLE].count);
    vec_allot(&profile->values, profile->samples.count * profile->types.count);
    vec_allot(&profile->stacks, starts[batch_count].frames);
    vec_extend_to(&profile->labels, starts[batch_count].labels);
    return run_round(reader, batch_count + 1, fill_step, error);
}

Profile *pprof_read(Cursor bytes, size_t limit_bytes, GError **error)
{
    g_assert(cursor_left(&bytes) <= UINT32_MAX); /* so every count fits a Span */
    g_autoptr(Profile) profile = profile_new();
    Reader reader = {profile, .uses_threads = cursor_left(&bytes) >= THREADED_FROM_BYTES};
    bool is_read = pprof_outline_make(bytes, &reader.outline, error) &&
                   read_profile(&reader, limit_bytes, error);
    pprof_outline_clear(&reader.outline);
    vec_clear(&reader.starts);
    vec_clear(&reader.texts);
    id_table_clear(&reader.mappings);
    id_table_clear(&reader.functions);
    id_table_clear(&reader.locations);
    if (!is_read)
        return NULL;
    profile->chosen = profile_default_type(profile);
    return g_steal_pointer(&profile);
}
