/* The text of `perf script`: for each sample a header, and under it the call chain, innermost
 * first, if one was recorded. */
#include "base/error.h"
#include "formats/memory_map.h"
#include "formats/perf_measures.h"
#include "formats/text_format.h"

typedef struct {
    uint64_t address;
    TextId name; /* "" if only the file is known */
    Line line;
    MappingId file; /* an index into `files` */
    bool is_inlined;
} ChainFrame;

typedef enum {
    STATE_BETWEEN_SAMPLES,
    STATE_AFTER_HEADER,
    STATE_IN_CHAIN,
    STATE_IN_OTHER_RECORD, /* as from --show-mmap-events */
} State;

typedef struct {
    StackBuilder *builder;
    PerfMeasures events;
    Interner files;
    Interner frame_texts; /* most frames recur, and are parsed once */
    VEC(ChainFrame) known_frames;
    bool has_headers; /* without them, blank lines part the samples */
    int64_t first_ns;
    int64_t last_ns;
    int64_t lost_count;

    State state;
    PerfHeader header;
    VEC(ChainFrame) frames;
    VEC(Line) chain;
} Reader;

static bool is_chain_line(Slice line)
{
    PerfFrame frame;
    return slice_starts_with(line, "\t") && perf_line_frame(line, &frame);
}

static bool recognises(LineReader lines)
{
    Slice line = lines.line, before_count = line;
    PerfHeader header = perf_line_header(line);
    int64_t count;
    bool may_be_folded = slice_to_integer(slice_chop_word(&before_count), &count);
    if (header.has_time)
        return !slice_find(header.command, ";") && (header.has_tid || !may_be_folded);
    if (!may_be_folded && (!slice_is_empty(header.frame) || is_chain_line(line) ||
                           (header.has_tid && !slice_is_empty(header.event))))
        return !slice_find(header.command, ";");
    return lines_next(&lines) && is_chain_line(lines.line) && !slice_find(line, ";");
}

static ChainFrame make_frame(Reader *reader, const PerfFrame *parsed)
{
    ChainFrame frame = {parsed->address, .file = MAPPING_NONE, .is_inlined = parsed->is_inlined};
    bool has_file = !slice_is_empty(parsed->file) && !slice_is(parsed->file, "[unknown]") &&
                    !slice_is(parsed->file, "unknown");
    if (has_file)
        frame.file.index =
            interner_add(&reader->files, parsed->file.at, slice_size(parsed->file), NULL);
    /* Reports show a nameless address by its file, which says more than [unknown]. */
    if (!has_file || !slice_is(parsed->symbol, "[unknown]"))
        frame.name = builder_text(reader->builder, parsed->symbol);
    if (frame.name.index)
        frame.line.function = builder_function(reader->builder, frame.name, (TextId){0});
    return frame;
}

static bool add_frame(Reader *reader, Slice text, GError **error)
{
    if (reader->frames.count == STACK_LIMIT_FRAMES)
        return error_set(error, "a stack is deeper than the limit of %d frames",
                         STACK_LIMIT_FRAMES);
    uint32_t index = interner_add(&reader->frame_texts, text.at, slice_size(text), NULL);
    if (index >= reader->known_frames.count) {
        PerfFrame parsed;
        if (!perf_line_frame(text, &parsed))
            return lines_expected("'ADDRESS SYMBOL (FILE)'", text, error);
        vec_push(&reader->known_frames, make_frame(reader, &parsed));
    }
    vec_push(&reader->frames, reader->known_frames.items[index]);
    return true;
}

static void add_source(Reader *reader, const PerfSource *source)
{
    ChainFrame *frame = vec_last(&reader->frames);
    frame->is_inlined |= source->is_inlined;
    if (frame->name.index && !slice_is_empty(source->file)) {
        TextId file = builder_text(reader->builder, source->file);
        frame->line = (Line){builder_function(reader->builder, frame->name, file), source->line, 0};
    }
}

/* How many frames, from the first, are one address. All but the last should be marked as inlined,
 * but perf marks by comparing names with the symbol's, which can go wrong at either end. */
static size_t chain_length(const ChainFrame *frames, size_t count)
{
    size_t length = 1;
    while (length < count && frames[length].address == frames[0].address &&
           (frames[length - 1].is_inlined || (length == 1 && frames[1].is_inlined)))
        length++;
    return length;
}

static bool push_chain(Reader *reader, const ChainFrame *frames, size_t count, GError **error)
{
    MappingId file = MAPPING_NONE;
    reader->chain.count = 0;
    for (const ChainFrame *frame = frames; frame < frames + count; frame++) {
        if (frame->name.index)
            vec_push(&reader->chain, frame->line);
        if (frame->file.index != MAPPING_NONE.index)
            file = frame->file;
    }
    LocationId location = builder_location(reader->builder, frames->address, file,
                                           reader->chain.items, reader->chain.count);
    return builder_push(reader->builder, location, error);
}

static void add_labels(StackBuilder *builder, const PerfHeader *header)
{
    Profile *profile = builder->profile;
    if (header->has_pid)
        vec_push(&builder->labels,
                 (Label){profile_add_text(profile, "pid"), .number = header->pid});
    if (header->has_tid)
        vec_push(&builder->labels,
                 (Label){profile_add_text(profile, "tid"), .number = header->tid});
    if (!slice_is_empty(header->command)) {
        Label name = {.key = profile_add_text(profile, "thread")};
        name.text = builder_text(builder, header->command);
        vec_push(&builder->labels, name);
    }
}

static bool end_sample(Reader *reader, GError **error)
{
    bool has_sample = reader->state == STATE_AFTER_HEADER || reader->state == STATE_IN_CHAIN;
    reader->state = STATE_BETWEEN_SAMPLES;
    if (!has_sample)
        return true;
    for (size_t i = 0, length; i < reader->frames.count; i += length) {
        length = chain_length(reader->frames.items + i, reader->frames.count - i);
        if (!push_chain(reader, reader->frames.items + i, length, error))
            return false;
    }
    reader->frames.count = 0;
    add_labels(reader->builder, &reader->header);
    return perf_measures_add_sample(&reader->events, &reader->header, reader->builder, error);
}

static bool read_chain_line(Reader *reader, const LineReader *lines, GError **error)
{
    if (reader->state == STATE_IN_OTHER_RECORD)
        return true;
    if (!reader->has_headers && lines->follows_blank && !end_sample(reader, error))
        return false;
    if (reader->state != STATE_IN_CHAIN)
        reader->frames.count = 0; /* what the header had was a data address */
    reader->state = STATE_IN_CHAIN;
    return add_frame(reader, lines->line, error);
}

static void read_other_record(Reader *reader, const PerfHeader *header, Slice line)
{
    Slice rest = {header->event.end, line.end};
    int64_t lost;
    if (slice_is(header->event, "PERF_RECORD_LOST") && slice_eat(&rest, "lost") &&
        slice_eat_integer(&rest, &lost) && lost > 0)
        reader->lost_count += MIN(lost, INT64_MAX - reader->lost_count);
    reader->state = STATE_IN_OTHER_RECORD;
}

static bool read_header(Reader *reader, const PerfHeader *header, Slice line, GError **error)
{
    if (!end_sample(reader, error))
        return false;
    if (slice_starts_with(header->event, "PERF_RECORD_")) {
        read_other_record(reader, header, line);
        return true;
    }
    /* Every sample has the fields of the one before, but for those that vary with the event. */
    const PerfHeader *last = &reader->header;
    if ((!header->has_time && (last->has_time || (last->has_tid && !header->has_tid))) ||
        (!slice_is_empty(last->event) && slice_is_empty(header->event)))
        return lines_expected("a frame, or a sample with the fields of those before", line, error);

    if (header->has_time) {
        reader->first_ns = MIN(reader->first_ns, header->time_ns);
        reader->last_ns = MAX(reader->last_ns, header->time_ns);
    }
    reader->header = *header;
    reader->has_headers = true;
    reader->state = STATE_AFTER_HEADER;
    return slice_is_empty(header->frame) || add_frame(reader, header->frame, error);
}

/* What perf says on standard error ends up in the text after `2>&1`. */
static bool is_remark(Slice line)
{
    return slice_starts_with(line, "Warning:") || slice_starts_with(line, "Processed ") ||
           slice_starts_with(line, "Check IO/CPU overload") ||
           slice_starts_with(line, "Failed to open ");
}

static bool read_line(Reader *reader, const LineReader *lines, GError **error)
{
    Slice line = lines->line;
    if (*line.at == '\t')
        return read_chain_line(reader, lines, error);
    if (*line.at == '|') /* source code, from -F +srccode */
        return true;

    PerfHeader header = perf_line_header(line);
    if (header.has_time || !slice_is_empty(header.event))
        return (!header.has_time && is_remark(line)) || read_header(reader, &header, line, error);
    PerfSource source;
    if (reader->frames.count && slice_is_empty(header.frame) && perf_line_source(line, &source)) {
        add_source(reader, &source);
        return true;
    }
    PerfFrame frame; /* whose tab has become spaces */
    if (reader->header.has_time && *line.at == ' ' && perf_line_frame(line, &frame))
        return read_chain_line(reader, lines, error);
    return is_remark(line) || read_header(reader, &header, line, error);
}

/* The text does not say where files were mapped, nor whether its addresses are relative to them, so
 * the mappings have no range and ask for no more names. */
static void add_mappings(const Reader *reader)
{
    Profile *profile = reader->builder->profile;
    uint32_t count = interner_count(&reader->files);
    g_autofree MappingId *ids = g_new0(MappingId, (size_t)count + 1);
    for (int pass = 0; pass < 2; pass++) { /* programs first */
        for (uint32_t i = 0; i < count; i++) {
            const char *path = interner_get(&reader->files, i);
            if (pass || (memory_map_is_program(path) && !g_str_has_suffix(path, ".map")))
                ids[i] = profile_add_mapping(
                    profile, (Mapping){profile_add_text(profile, path), .flags = MAPPING_HAS_ALL});
        }
    }
    vec_each (location, &profile->locations) {
        if (location->mapping.index < count)
            location->mapping = ids[location->mapping.index];
    }
}

static void finish(const Reader *reader)
{
    Profile *profile = reader->builder->profile;
    perf_measures_finish(&reader->events, reader->builder);
    add_mappings(reader);
    profile->duration_ns = MAX(reader->last_ns - reader->first_ns, 0);
    if (reader->lost_count)
        notes_add(&profile->notes, "perf lost %" G_GINT64_FORMAT " events.", reader->lost_count);
}

static bool read_script(LineReader *lines, ImportTextOptions options G_GNUC_UNUSED,
                        StackBuilder *builder, GError **error)
{
    Reader reader = {.builder = builder, .first_ns = INT64_MAX, .header.event = slice_of("")};
    perf_measures_begin(builder);
    bool ok;
    do
        ok = read_line(&reader, lines, error);
    while (ok && lines_next(lines));
    ok = ok && end_sample(&reader, error);
    if (ok)
        finish(&reader);

    perf_measures_clear(&reader.events);
    interner_clear(&reader.files);
    interner_clear(&reader.frame_texts);
    vec_clear(&reader.known_frames);
    vec_clear(&reader.frames);
    vec_clear(&reader.chain);
    return ok;
}

const TextFormat FORMAT_PERF_SCRIPT = {"perf script text", recognises, read_script};
