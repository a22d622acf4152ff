/* Writes profile.proto. Its strings come last, numbered in order of first use. */
#include "formats/pprof.h"

#include "base/text.h"
#include "formats/gzip.h"
#include "formats/pprof_fields.h"
#include "formats/wire.h"

enum {
    VARINT_MOST_BYTES = 10
};

typedef struct {
    const Profile *profile;
    VEC(uint8_t) bytes;
    uint32_t *location_ids; /* by our index: the id in the file, or 0 if it is not used */
    uint32_t *function_ids;
    uint32_t *text_indices;
    VEC(const char *) texts;
} Writer;

static inline size_t encode_varint(uint64_t value, uint8_t *out)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size] = (uint8_t)value;
    return size + 1;
}

static inline void put_varint(Writer *writer, uint64_t value)
{
    vec_reserve(&writer->bytes, VARINT_MOST_BYTES);
    writer->bytes.count += encode_varint(value, writer->bytes.items + writer->bytes.count);
}

/* Zero is what a missing field means. */
static void put_number(Writer *writer, unsigned field, uint64_t value)
{
    if (value) {
        put_varint(writer, field << 3 | WIRE_VARINT);
        put_varint(writer, value);
    }
}

/* Begins a message, list or string, with one byte for its length. Returns where that ends. */
static size_t begin(Writer *writer, unsigned field)
{
    put_varint(writer, field << 3 | WIRE_BYTES);
    put_varint(writer, 0);
    return writer->bytes.count;
}

static void end(Writer *writer, size_t start)
{
    uint8_t length[VARINT_MOST_BYTES];
    size_t size = writer->bytes.count - start, extra = encode_varint(size, length) - 1;
    vec_reserve(&writer->bytes, extra);
    uint8_t *content = writer->bytes.items + start;
    if (extra)
        memmove(content + extra, content, size);
    memcpy(content - 1, length, extra + 1);
    writer->bytes.count += extra;
}

static uint32_t add_string(Writer *writer, const char *text)
{
    vec_push(&writer->texts, text);
    return (uint32_t)writer->texts.count - 1;
}

static uint32_t index_of(Writer *writer, TextId text)
{
    uint32_t *index = &writer->text_indices[text.index];
    if (text.index && !*index)
        *index = add_string(writer, profile_text(writer->profile, text));
    return *index;
}

static void put_text(Writer *writer, unsigned field, TextId text)
{
    put_number(writer, field, index_of(writer, text));
}

static void put_type(Writer *writer, PprofField field, ValueType type)
{
    size_t message = begin(writer, field);
    put_text(writer, PPROF_TYPE_NAME, type.name);
    put_text(writer, PPROF_TYPE_UNIT, type.unit);
    end(writer, message);
}

/* What is used keeps its order, and gets ids from 1. */
static void number_marked(uint32_t *ids, size_t count)
{
    uint32_t last = 0;
    for (size_t i = 0; i < count; i++)
        ids[i] = ids[i] ? ++last : 0;
}

static void number_what_is_used(Writer *writer)
{
    const Profile *profile = writer->profile;
    vec_each (sample, &profile->samples) {
        for (uint32_t i = 0; i < sample->stack.count; i++)
            writer->location_ids[profile->stacks.items[sample->stack.first + i].index] = 1;
    }
    for (size_t i = 0; i < profile->locations.count; i++) {
        Span lines = profile->locations.items[i].lines;
        for (uint32_t j = 0; writer->location_ids[i] && j < lines.count; j++)
            writer->function_ids[profile->lines.items[lines.first + j].function.index] = 1;
    }
    number_marked(writer->location_ids, profile->locations.count);
    number_marked(writer->function_ids, profile->functions.count);
}

static void put_label(Writer *writer, const Label *label)
{
    size_t message = begin(writer, PPROF_SAMPLE_LABEL);
    put_text(writer, PPROF_LABEL_KEY, label->key);
    put_text(writer, PPROF_LABEL_TEXT, label->text);
    put_number(writer, PPROF_LABEL_NUMBER, (uint64_t)label->number);
    put_text(writer, PPROF_LABEL_UNIT, label->unit);
    end(writer, message);
}

static void put_sample(Writer *writer, size_t index)
{
    const Profile *profile = writer->profile;
    const Sample *sample = &profile->samples.items[index];
    size_t message = begin(writer, PPROF_SAMPLE);
    if (sample->stack.count) {
        const LocationId *stack = profile->stacks.items + sample->stack.first;
        size_t list = begin(writer, PPROF_SAMPLE_LOCATIONS);
        for (uint32_t i = 0; i < sample->stack.count; i++)
            put_varint(writer, writer->location_ids[stack[i].index]);
        end(writer, list);
    }
    size_t list = begin(writer, PPROF_SAMPLE_VALUES);
    for (size_t i = 0; i < profile->types.count; i++)
        put_varint(writer, (uint64_t)profile->values.items[index * profile->types.count + i].value);
    end(writer, list);
    for (uint32_t i = 0; i < sample->labels.count; i++)
        put_label(writer, &profile->labels.items[sample->labels.first + i]);
    end(writer, message);
}

static void put_mappings(Writer *writer)
{
    const Profile *profile = writer->profile;
    /* A trace's addresses are those of the file, so its mappings start at 0 and only have to reach.
     */
    g_auto(Arena) scratch = {0};
    uint64_t *reaches = arena_new(&scratch, uint64_t, profile->mappings.count);
    vec_each (location, &profile->locations) {
        uint32_t index = location->mapping.index;
        if (index != MAPPING_NONE.index)
            reaches[index] = MAX(reaches[index], location->address + 1);
    }
    for (size_t i = 0; i < profile->mappings.count; i++) {
        const Mapping *mapping = &profile->mappings.items[i];
        bool is_of_trace = profile->is_recorded || mapping->flags & MAPPING_IS_LINKED;
        size_t message = begin(writer, PPROF_MAPPING);
        put_number(writer, PPROF_MAPPING_ID, i + 1);
        put_number(writer, PPROF_MAPPING_START, mapping->start);
        put_number(writer, PPROF_MAPPING_LIMIT, is_of_trace ? reaches[i] : mapping->limit);
        put_number(writer, PPROF_MAPPING_FILE_OFFSET, mapping->file_offset);
        put_text(writer, PPROF_MAPPING_PATH, mapping->path);
        put_text(writer, PPROF_MAPPING_BUILD_ID, mapping->build_id);
        for (unsigned has = PPROF_MAPPING_HAS_FUNCTIONS; has <= PPROF_MAPPING_HAS_INLINES; has++)
            put_number(writer, has, mapping->flags >> (has - PPROF_MAPPING_HAS_FUNCTIONS) & 1);
        end(writer, message);
    }
}

static void put_location(Writer *writer, size_t index)
{
    const Location *location = &writer->profile->locations.items[index];
    size_t message = begin(writer, PPROF_LOCATION);
    put_number(writer, PPROF_LOCATION_ID, writer->location_ids[index]);
    if (location->mapping.index != MAPPING_NONE.index)
        put_number(writer, PPROF_LOCATION_MAPPING, location->mapping.index + 1);
    put_number(writer, PPROF_LOCATION_ADDRESS, location->address);
    for (uint32_t i = 0; i < location->lines.count; i++) {
        const Line *line = &writer->profile->lines.items[location->lines.first + i];
        size_t inner = begin(writer, PPROF_LOCATION_LINE);
        put_number(writer, PPROF_LINE_FUNCTION, writer->function_ids[line->function.index]);
        put_number(writer, PPROF_LINE_NUMBER, (uint64_t)line->number);
        put_number(writer, PPROF_LINE_COLUMN, (uint64_t)line->column);
        end(writer, inner);
    }
    put_number(writer, PPROF_LOCATION_IS_FOLDED, location->is_folded);
    end(writer, message);
}

static void put_function(Writer *writer, size_t index)
{
    const Function *function = &writer->profile->functions.items[index];
    size_t message = begin(writer, PPROF_FUNCTION);
    put_number(writer, PPROF_FUNCTION_ID, writer->function_ids[index]);
    put_text(writer, PPROF_FUNCTION_NAME, function->name);
    /* pprof demangles a name again, more roughly, if it equals the system name. */
    if (!writer->profile->is_recorded || function->system_name.index != function->name.index)
        put_text(writer, PPROF_FUNCTION_SYSTEM_NAME, function->system_name);
    put_text(writer, PPROF_FUNCTION_FILE, function->file);
    put_number(writer, PPROF_FUNCTION_START_LINE, (uint64_t)function->start_line);
    end(writer, message);
}

static void put_header(Writer *writer)
{
    const Profile *profile = writer->profile;
    put_text(writer, PPROF_DROP_FRAMES, profile->drop_frames);
    put_text(writer, PPROF_KEEP_FRAMES, profile->keep_frames);
    put_number(writer, PPROF_START_UNIX_NS, (uint64_t)profile->start_unix_ns);
    put_number(writer, PPROF_DURATION_NS, (uint64_t)profile->duration_ns);
    put_type(writer, PPROF_PERIOD_TYPE, profile->period_type);
    put_number(writer, PPROF_PERIOD, (uint64_t)profile->period);
    put_text(writer, PPROF_DEFAULT_TYPE,
             profile->is_recorded ? profile->types.items[profile->chosen].name
                                  : profile->default_type);
    put_text(writer, PPROF_DOC_URL, profile->doc_url);

    size_t note_count = profile->is_recorded ? profile->notes.count : 0;
    if (!profile->comments.count && !note_count)
        return;
    size_t list = begin(writer, PPROF_COMMENTS);
    vec_each (comment, &profile->comments)
        put_varint(writer, index_of(writer, *comment));
    for (size_t i = 0; i < note_count; i++)
        put_varint(writer, add_string(writer, profile->notes.items[i]));
    end(writer, list);
}

/* Many readers insist on UTF-8, and pprof prints what it finds. A text of another producer's is
 * otherwise left as it was. */
static void put_string(Writer *writer, const char *text)
{
    g_autofree char *safe = writer->profile->is_recorded      ? text_printable(text)
                            : g_utf8_validate(text, -1, NULL) ? NULL
                                                              : g_utf8_make_valid(text, -1);
    const char *written = safe ? safe : text;
    size_t size = strlen(written), string = begin(writer, PPROF_STRING);
    vec_append(&writer->bytes, written, size);
    end(writer, string);
}

void pprof_write(const Profile *profile, FILE *out)
{
    g_auto(Arena) scratch = {0};
    Writer writer = {.profile = profile};
    writer.location_ids = arena_new(&scratch, uint32_t, profile->locations.count + 1);
    writer.function_ids = arena_new(&scratch, uint32_t, profile->functions.count + 1);
    writer.text_indices = arena_new(&scratch, uint32_t, interner_count(&profile->texts));
    add_string(&writer, "");
    number_what_is_used(&writer);

    vec_each (type, &profile->types)
        put_type(&writer, PPROF_TYPE, *type);
    for (size_t i = 0; i < profile->samples.count; i++)
        put_sample(&writer, i);
    put_mappings(&writer);
    for (size_t i = 0; i < profile->locations.count; i++) {
        if (writer.location_ids[i])
            put_location(&writer, i);
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (writer.function_ids[i])
            put_function(&writer, i);
    }
    put_header(&writer);
    vec_each (text, &writer.texts)
        put_string(&writer, *text);

    gzip_write(writer.bytes.items, writer.bytes.count, out);
    vec_clear(&writer.bytes);
    vec_clear(&writer.texts);
}
