/* The header is the words 0, 3, 0, PERIOD_US, 0. A record is COUNT, DEPTH and that many addresses,
 * innermost first. The record 0, 1, 0 ends them, and the text of a memory map follows. */
#include "formats/gperftools_cpu.h"

#include "base/cursor.h"
#include "base/error.h"
#include "formats/memory_map.h"
#include "formats/profiler_frames.h"

enum {
    VERSION_JAVA = 1,
    HANDLER_FRAME_LIMIT = 2,
    RECORDS_PER_EXCEPTION = 32, /* how rare the stacks without a handler's frame must be */
};

typedef struct {
    Cursor cursor;
    size_t word_size;
    bool is_big_endian;
} Words;

typedef struct {
    uint64_t count;
    uint64_t leaf;
    Words callers; /* return addresses */
    bool has_leaf;
    size_t position;
} Record;

typedef VEC(Record) Records;

static uint64_t next_word(Words *words)
{
    if (words->word_size == sizeof(uint32_t)) {
        uint32_t word = cursor_u32(&words->cursor);
        return words->is_big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
    }
    uint64_t word = cursor_u64(&words->cursor);
    return words->is_big_endian ? GUINT64_FROM_BE(word) : GUINT64_FROM_LE(word);
}

/* Finds the kind of word in which the first three make sense, and reads them. */
static bool open_words(Slice bytes, Words *words, uint64_t *version)
{
    for (int kind = 0; kind < 4; kind++) {
        *words = (Words){cursor_over(bytes.at, slice_size(bytes)), kind & 2 ? 8 : 4, kind & 1};
        uint64_t count = next_word(words), depth = next_word(words);
        *version = next_word(words);
        if (count == 0 && depth == 3 && *version <= VERSION_JAVA)
            return true;
    }
    return false;
}

bool gperftools_cpu_recognises(Slice bytes)
{
    Words words;
    uint64_t version;
    return open_words(bytes, &words, &version);
}

/* Leaves `position` at the record that is to blame for a failure. */
static bool read_records(Slice bytes, Words *words, Records *records, Notes *notes,
                         size_t *position, GError **error)
{
    while (cursor_left(&words->cursor)) {
        *position = slice_size(bytes) - cursor_left(&words->cursor);
        Record record = {.count = next_word(words), .callers = *words, .position = *position};
        uint64_t depth = next_word(words);
        if (depth > STACK_LIMIT_FRAMES)
            return error_set(error, "a stack is deeper than the limit of %d frames",
                             STACK_LIMIT_FRAMES);
        record.callers.cursor = cursor_take(&words->cursor, depth * words->word_size);
        if (words->cursor.failed)
            return error_set(error, "the file ends inside a sample");
        record.has_leaf = depth > 0;
        record.leaf = next_word(&record.callers);
        if (!record.count && depth == 1 && !record.leaf)
            return true;
        vec_push(records, record);
    }
    notes_add(notes, "The profile has no end mark and no memory map: the program may have ended "
                     "before the profiler was stopped.");
    return true;
}

static bool is_called_from(const Record *record, uint64_t address)
{
    Words callers = record->callers;
    return cursor_left(&callers.cursor) && next_word(&callers) == address;
}

/* The leaf comes from the signal's context and the rest from unwinding the handler. So a first
 * caller that nearly all records share belongs to the handler. */
static bool drop_handler_frame(Records *records)
{
    uint64_t leader = 0; /* Boyer and Moore's majority vote */
    size_t lead = 0;
    vec_each (record, records) {
        Words callers = record->callers;
        uint64_t caller = next_word(&callers);
        if (!lead)
            leader = caller;
        lead = caller == leader ? lead + 1 : lead - 1;
    }

    size_t exceptions = 0;
    vec_each (record, records)
        exceptions += !is_called_from(record, leader);
    if (exceptions > records->count / RECORDS_PER_EXCEPTION)
        return false;
    vec_each (record, records) {
        if (is_called_from(record, leader))
            next_word(&record->callers);
    }
    return true;
}

static bool add_record(Record record, StackBuilder *builder, GError **error)
{
    if (record.has_leaf && !builder_push_address(builder, record.leaf, error))
        return false;
    if (is_called_from(&record, record.leaf)) /* the unwinder has found the leaf too */
        next_word(&record.callers);
    while (cursor_left(&record.callers.cursor)) {
        if (!builder_push_address(builder, next_word(&record.callers) - 1, error))
            return false;
    }
    int64_t time_ns;
    if (__builtin_mul_overflow(record.count, builder->profile->period, &time_ns))
        return error_set(error, "a sample's time is more than 63 bits hold");
    return builder_add_sample(builder, (int64_t[]){(int64_t)record.count, time_ns}, error);
}

static bool read_header(Slice bytes, Words *words, StackBuilder *builder, GError **error)
{
    uint64_t version;
    open_words(bytes, words, &version);
    uint64_t period_us = next_word(words), padding = next_word(words);
    if (words->cursor.failed)
        return error_set(error, "the file ends inside the header");
    if (version == VERSION_JAVA)
        return error_set(error, "the Java form of this format is not supported");
    if (!period_us || padding || __builtin_mul_overflow(period_us, 1000, &builder->profile->period))
        return error_set(error, "the header has no valid sampling period");
    builder->profile->period_type = builder_value_type(builder, "cpu", "nanoseconds");
    builder_add_type(builder, "samples", "count");
    builder_add_type(builder, "cpu", "nanoseconds");
    return true;
}

bool gperftools_cpu_read(Slice bytes, StackBuilder *builder, GError **error)
{
    Words words;
    Records records = {0};
    size_t position = 0;
    bool ok = read_header(bytes, &words, builder, error) &&
              read_records(bytes, &words, &records, &builder->profile->notes, &position, error);
    for (int i = 0; ok && i < HANDLER_FRAME_LIMIT && drop_handler_frame(&records); i++)
        continue;
    for (size_t i = 0; ok && i < records.count; i++) {
        position = records.items[i].position;
        ok = add_record(records.items[i], builder, error);
    }
    vec_clear(&records);
    if (!ok) {
        g_prefix_error(error, "gperftools CPU profile, byte %zu: ", position);
        return false;
    }

    const char *map = (const char *)words.cursor.at;
    LineReader lines = lines_over((Slice){map, map + strnlen(map, cursor_left(&words.cursor))});
    memory_map_read(&lines, builder);
    profiler_frames_mark(builder->profile, PROFILER_FRAMES_SIGNAL);
    return true;
}
