/* jemalloc's heap profile. Under the header and under each stack come the figures of all threads
 * together, and then the same again thread by thread:
 *
 *     heap_v2/INTERVAL
 *       t*: COUNT: BYTES [COUNT: BYTES]
 *     @ ADDRESS…
 *       t*: COUNT: BYTES [COUNT: BYTES]
 *       t3: COUNT: BYTES [COUNT: BYTES]
 */
#include "base/error.h"
#include "base/text.h"
#include "formats/address_row.h"
#include "formats/memory_map.h"
#include "formats/profiler_frames.h"

typedef struct {
    StackBuilder *builder;
    bool has_allocated; /* prof_accum was on */
    bool has_stack;     /* one has been read, and awaits its figures */
    double carries[4];
} Reader;

static bool recognises(LineReader lines)
{
    return slice_eat(&lines.line, "heap_v2/") && !slice_find(lines.line, ";");
}

static bool has_allocated(LineReader lines)
{
    while (lines_next(&lines)) {
        HeapFigure in_use, all;
        if (slice_eat(&lines.line, "t*:") && address_row_eat_heap(&lines.line, &in_use, &all) &&
            all.count)
            return true;
    }
    return false;
}

static bool read_stack(Reader *reader, Slice addresses, GError **error)
{
    reader->has_stack = true;
    for (Slice word; !slice_is_empty(word = slice_eat_word(&addresses));) {
        uint64_t address;
        if (!slice_to_address(word, &address))
            return lines_expected("an address", word, error);
        /* Callers move back into their calls. The innermost stays, as it does in jeprof. */
        bool is_caller = reader->builder->stack.count > 0;
        if (!builder_push_address(reader->builder, address - is_caller, error))
            return false;
    }
    return true;
}

static bool add_sample(Reader *reader, HeapFigure in_use, HeapFigure all, GError **error)
{
    int64_t values[4];
    for (size_t i = 0; i < 4; i += 2) {
        HeapFigure figure = i ? in_use : all;
        double weight = address_row_heap_weight(figure, reader->builder->profile->period);
        values[i] = builder_round((double)figure.count * weight, &reader->carries[i]);
        values[i + 1] = builder_round((double)figure.bytes * weight, &reader->carries[i + 1]);
    }
    reader->has_stack = false;
    return builder_add_sample(reader->builder, reader->has_allocated ? values : values + 2, error);
}

static bool read_line(Reader *reader, Slice line, GError **error)
{
    Slice rest = line;
    HeapFigure in_use, all;
    int64_t thread;
    if (slice_eat(&rest, "t*:")) {
        if (!address_row_eat_heap(&rest, &in_use, &all))
            return lines_expected("'t*: COUNT: BYTES [COUNT: BYTES]'", line, error);
        return !reader->has_stack || add_sample(reader, in_use, all, error);
    }
    /* Newer versions add rows about single blocks and about fragmentation. */
    if (slice_eat(&rest, "f:") || slice_eat(&rest, "frag_util:"))
        return true;
    if (slice_eat(&rest, "@"))
        return reader->has_stack ? lines_expected("the t* row of the stack above", line, error)
                                 : read_stack(reader, rest, error);
    return (slice_eat(&rest, "t") && slice_eat_integer(&rest, &thread) && slice_eat(&rest, ":")) ||
           lines_expected("'@ ADDRESS…' or a thread's row", line, error);
}

/* Distributions strip the library, so that its frames never get the names that would drop them. */
static void drop_library_frames(Profile *profile)
{
    bool *is_library = g_new0(bool, profile->mappings.count + 1);
    for (size_t i = 0; i < profile->mappings.count; i++) {
        const char *path = profile_text(profile, profile->mappings.items[i].path);
        is_library[i] = g_str_has_prefix(text_basename(path), "libjemalloc.so");
    }
    vec_each (sample, &profile->samples) {
        for (Span *stack = &sample->stack; stack->count > 1; stack->first++, stack->count--) {
            LocationId leaf = profile->stacks.items[stack->first];
            MappingId mapping = profile->locations.items[leaf.index].mapping;
            if (mapping.index == MAPPING_NONE.index || !is_library[mapping.index])
                break;
        }
    }
    g_free(is_library);
}

static bool read_jemalloc(LineReader *lines, ImportTextOptions options G_GNUC_UNUSED,
                          StackBuilder *builder, GError **error)
{
    Profile *profile = builder->profile;
    Slice header = lines->line;
    if (!slice_eat(&header, "heap_v2/") || !slice_to_integer(header, &profile->period))
        return lines_expected("the sampling interval", header, error);
    profile->period_type = builder_value_type(builder, "space", "bytes");

    Reader reader = {.builder = builder, .has_allocated = has_allocated(*lines)};
    if (reader.has_allocated) {
        builder_add_type(builder, "alloc_objects", "count");
        builder_add_type(builder, "alloc_space", "bytes");
    }
    builder_add_type(builder, "inuse_objects", "count");
    builder_add_type(builder, "inuse_space", "bytes");

    while (lines_next(lines) && !memory_map_starts(lines->line)) {
        if (!read_line(&reader, lines->line, error))
            return false;
    }
    if (reader.has_stack)
        return error_set(error, "the last stack has no t* row");
    memory_map_read(lines, builder);
    drop_library_frames(profile);
    profiler_frames_mark(profile, PROFILER_FRAMES_JEMALLOC);
    return true;
}

const TextFormat FORMAT_JEMALLOC = {"jemalloc heap profile", recognises, read_jemalloc};
