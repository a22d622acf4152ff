/* The heap profiles of gperftools and Go:
 *
 *     heap profile: COUNT: BYTES [COUNT: BYTES] @ KIND[/INTERVAL]
 *     COUNT: BYTES [COUNT: BYTES] @ ADDRESS…
 */
#include "base/error.h"
#include "formats/address_row.h"
#include "formats/memory_map.h"
#include "formats/profiler_frames.h"

typedef struct {
    bool is_sampled;
    bool has_allocated; /* the figures in brackets say something of their own */
    int64_t interval_bytes;
} HeapHeader;

static bool recognises(LineReader lines)
{
    return slice_eat(&lines.line, "heap profile:") && !slice_eat(&lines.line, "total");
}

static bool read_header(Slice line, HeapHeader *header, GError **error)
{
    Slice rest = line;
    HeapFigure in_use, all;
    if (!slice_eat(&rest, "heap profile:") || !address_row_eat_heap(&rest, &in_use, &all) ||
        !slice_eat(&rest, "@"))
        return lines_expected("'heap profile: COUNT: BYTES [COUNT: BYTES] @ KIND'", line, error);

    *header = (HeapHeader){.interval_bytes = 1};
    if (slice_eat(&rest, "growth") || slice_eat(&rest, "fragmentation"))
        return true;
    header->has_allocated =
        (all.count && all.count != in_use.count) || (all.bytes && all.bytes != in_use.bytes);
    if (slice_eat(&rest, "heapprofile"))
        return true;

    Slice kind = rest;
    bool is_v2 = slice_eat(&rest, "heap_v2") || slice_eat(&rest, "heapz_v2");
    header->is_sampled = is_v2 || slice_eat(&rest, "heap");
    header->interval_bytes = 0;
    if (!header->is_sampled ||
        (!slice_is_empty(rest) &&
         !(slice_eat(&rest, "/") && slice_eat_integer(&rest, &header->interval_bytes))))
        return lines_expected("heapprofile, heap_v2/N, heap/N, growth or fragmentation", kind,
                              error);
    if (!is_v2) /* Go writes twice its interval */
        header->interval_bytes /= 2;
    return true;
}

/* Writes two values, and the size of a block if there are any. */
static bool unsample(HeapFigure figure, const HeapHeader *header, int64_t *values,
                     int64_t *block_bytes, GError **error)
{
    if (!figure.count && figure.bytes)
        return error_set(error, "%" G_GINT64_FORMAT " bytes are in no blocks", figure.bytes);
    if (figure.count)
        *block_bytes = figure.bytes / figure.count;
    double weight =
        header->is_sampled ? address_row_heap_weight(figure, header->interval_bytes) : 1;
    values[0] = weight == 1 ? figure.count : builder_truncate((double)figure.count * weight);
    values[1] = weight == 1 ? figure.bytes : builder_truncate((double)figure.bytes * weight);
    return true;
}

static bool read_heap(LineReader *lines, ImportTextOptions options, StackBuilder *builder,
                      GError **error)
{
    HeapHeader header = {0};
    if (!read_header(lines->line, &header, error))
        return false;
    Profile *profile = builder->profile;
    profile->period_type = builder_value_type(builder, "space", "bytes");
    profile->period = header.interval_bytes;
    if (header.has_allocated) {
        builder_add_type(builder, "alloc_objects", "count");
        builder_add_type(builder, "alloc_space", "bytes");
    }
    builder_add_type(builder, header.has_allocated ? "inuse_objects" : "objects", "count");
    builder_add_type(builder, header.has_allocated ? "inuse_space" : "space", "bytes");

    TextId size_key = profile_add_text(profile, "bytes");
    while (lines_next(lines) && !memory_map_starts(lines->line)) {
        Slice rest = lines->line;
        HeapFigure in_use, all;
        if (!address_row_eat_heap(&rest, &in_use, &all) || !slice_eat(&rest, "@"))
            return lines_expected("'COUNT: BYTES [COUNT: BYTES] @ ADDRESS…'", lines->line, error);
        int64_t values[4], block_bytes = 0;
        if ((header.has_allocated && !unsample(all, &header, values, &block_bytes, error)) ||
            !unsample(in_use, &header, values + profile->types.count - 2, &block_bytes, error))
            return false;
        vec_push(&builder->labels, (Label){.key = size_key, .number = block_bytes});
        if (!address_row_add(lines, rest, values, options, builder, error))
            return false;
    }
    memory_map_read(lines, builder);
    profiler_frames_mark(profile, PROFILER_FRAMES_HEAP);
    return true;
}

const TextFormat FORMAT_HEAP = {"heap profile", recognises, read_heap};
