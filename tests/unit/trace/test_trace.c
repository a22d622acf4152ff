#include "../base/testing.h"

#include "trace/chunk.h"
#include "trace/reader.h"
#include "trace/writer.h"

#include <sys/mman.h>
#include <unistd.h>

#define BIG (UINT64_C(1) << 59)

/* Every kind, with no two fields alike. A watermark ends a chunk. */
static const TraceRecord RECORDS[] = {
    {TRACE_SEGMENT, .segment = {7, 11}},
    {TRACE_SETTINGS, .settings = {UINT64_MAX, "sh -c '\xff'", "1.2", CPU_SOURCE_CLOCK, 999,
                                  HEAP_MODE_SAMPLED, BIG, WAIT_SOURCE_STATES, 1, 5, 6, 7, "json"}},
    {TRACE_STRING, .string = "f"},
    {TRACE_STRING, .string = "_Z1fv"},
    {TRACE_STRING, .string = "f.cc"},
    {TRACE_MODULE, .module = {{9}, MODULE_FILE, "/bin/x", "ab12"}},
    {TRACE_FRAME, .frame = {{9}, UINT64_MAX}},
    {TRACE_STACK, .stack = {{0}, {1}}},
    {TRACE_STACK, .stack = {{1}, {1}}},
    {TRACE_SYMBOL, .symbol = {{1}, 4, {3}, {2}, {1}, 50, 40, BIG}},
    {TRACE_WATERMARK, .watermark_ns = 12},
    {TRACE_PROCESS, .process = {{1}, 20, 100, 99}},
    {TRACE_PROGRAM, .program = {{2}, 21, 1, "x y"}},
    {TRACE_THREAD, .thread = {{3}, {1}, 22, UINT32_MAX}},
    {TRACE_THREAD_NAME, .thread_name = {{3}, "worker"}},
    {TRACE_CPU_SAMPLE, .cpu_sample = {{3}, 5000, {2}, 1, 1001001}},
    {TRACE_CPU_SAMPLE, .cpu_sample = {{3}, 4000, {1}, 0, 7}},
    {TRACE_WAIT, .wait = {{3}, 4500, BIG, 4, {2}, EVIDENCE_SEEN, WAIT_TASK, {1}, {3}, 78, BIG + 1}},
    {TRACE_WAIT, .wait = {{3}, 4400, .count = 1}},
    {TRACE_WAIT_OPEN, .wait = {{4}, 90, 0, 1, {1}, EVIDENCE_ESTIMATED, WAIT_DISK, {3}, {2}, 0, 91}},
    {TRACE_HEAP_START, .heap_start = {{1}, 23, 60, {8}}},
    {TRACE_HEAP_CARRIED, .heap_carried = {{1}, 59, 3, 4096, {2}, {6}, 77}},
    {TRACE_HEAP_EVENTS, .heap_event = {{3}, {1}, 30, 60, 16, false}},
    {TRACE_HEAP_EVENTS, .heap_event = {{3}, {2}, 31, 61, BIG, false}},
    {TRACE_HEAP_EVENTS, .heap_event = {{4}, {0}, 29, 61, 0, true}},
    {TRACE_HEAP_EVENTS, .heap_event = {{4}, {2}, 33, 59, 0, true}},
    {TRACE_TICK, .tick = {40, TICK_STATS, 9, BIG, 11}},
    {TRACE_MEMORY, .memory = {{1}, 40, 41, 42, 43, 44, BIG, 46, 47}},
    {TRACE_BLOCK_ABSENT, .block_absent = {60, BIG}},
    {TRACE_MAPPING, .mapping = {BIG, 3, 4, 5, {1}, {6}, 7, BACKING_SHARED}},
    {TRACE_PIN, .pin = {{2}, BIG, 3, 4}},
    {TRACE_LEDGER, .ledger = {{1}, 50, 2, 3, 4, BIG, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17}},
    {TRACE_MARK, .mark = {51, MARK_RESUME, "deployed"}},
    {TRACE_ZONE_OPEN, .zone_event = {{2}, 3, 4, {1}}},
    {TRACE_ZONE_EVENTS, .zone_event = {{2}, 3, 5, {1}}},
    {TRACE_ZONE_EVENTS, .zone_event = {{2}, 3, 500, {0}}},
    {TRACE_ZONE_EVENTS, .zone_event = {{2}, 0, 7, {1}}},
    {TRACE_ZONE_EVENTS, .zone_event = {{3}, 0, 6, {0}}},
    {TRACE_ZONE_NOTE, .zone_note = {{2}, 3, 4, 5, 6, "text"}},
    {TRACE_FRAME_MARK, .frame_mark = {{2}, 3, {1}}},
    {TRACE_PLOT, .plot = {{2}, 3, {1}, 5}},
    {TRACE_FIBER, .fiber = {{2}, 3, 4, {1}}},
    {TRACE_LABEL, .label = {{2}, 3, {1}, "value"}},
    {TRACE_MESSAGE, .message = {{2}, 3, 4, {1}, "text"}},
    {TRACE_POOL_EVENT, .pool_event = {{2}, {1}, 4, 5, 6, {7}, {1}, 9, 10, {11}}},
    {TRACE_COLLECTOR, .collector = {2, {3}, 4, 5, "name", "version", "note"}},
    {TRACE_COLLECTION, .collection = {2, {3}, 4, 5, {1}, 7, 8, {21, 22, 23, 24}}},
    {TRACE_GC_PAUSE, .gc_pause = {2, {3}, 4, 5, {1}, 7}},
    {TRACE_GC_TOTALS, .gc_totals = {2, 3, 4, 5, 6, 7, 8, 9, {21, 22, 23, 24}}},
    {TRACE_GC_ALLOC, .gc_alloc = {2, {3}, 4, {1}, 6}},
    {TRACE_WATERMARK, .watermark_ns = 6000},
    {TRACE_LOSS, .loss = {6001, LOSS_FREES, 5}},
    {TRACE_WARNING, .warning = {6002, SUBJECT_HEAP, "take care"}},
    {TRACE_THREAD_END, .thread_end = {{3}, 6003}},
    {TRACE_PROCESS_END, .process_end = {{1}, 6004, ENDING_SIGNAL, 11}},
    {TRACE_END, .end = {(int64_t)BIG, 300, 400}},
};

/* What a reader delivered, with its text kept. */
typedef struct {
    VEC(TraceRecord) records;
    GStringChunk *texts;
    TraceExtent extent;
    GError *error;
} Reading;

static void reading_clear(Reading *reading)
{
    vec_clear(&reading->records);
    g_string_chunk_free(reading->texts);
    g_clear_error(&reading->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static void bytes_clear(Bytes *bytes)
{
    vec_clear(bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bytes, bytes_clear)

/* Calls `visit` on each text field. */
static void each_text(TraceRecord *record, void (*visit)(const char **text, void *), void *context)
{
    const char **fields[TRACE_KIND_LIMIT][3] = {
        [TRACE_SETTINGS] = {&record->settings.command, &record->settings.recorder_version,
                            &record->settings.stats_options},
        [TRACE_MARK] = {&record->mark.text},
        [TRACE_ZONE_NOTE] = {&record->zone_note.text},
        [TRACE_LABEL] = {&record->label.value},
        [TRACE_MESSAGE] = {&record->message.text},
        [TRACE_COLLECTOR] = {&record->collector.name, &record->collector.version,
                             &record->collector.note},
        [TRACE_STRING] = {&record->string},
        [TRACE_MODULE] = {&record->module.path, &record->module.build_id},
        [TRACE_PROGRAM] = {&record->program.command},
        [TRACE_THREAD_NAME] = {&record->thread_name.name},
        [TRACE_WARNING] = {&record->warning.text},
    };
    for (size_t i = 0; i < 3 && fields[record->kind][i]; i++)
        visit(fields[record->kind][i], context);
}

static void intern_text(const char **text, void *texts)
{
    *text = g_string_chunk_insert_const(texts, *text);
}

static bool collect(void *context, const TraceRecord *record, GError **error G_GNUC_UNUSED)
{
    Reading *reading = context;
    vec_push(&reading->records, *record);
    each_text(vec_last(&reading->records), intern_text, reading->texts);
    return true;
}

static Reading read_in_pieces(const uint8_t *bytes, size_t size, size_t piece)
{
    Reading reading = {.texts = g_string_chunk_new(256)};
    g_autoptr(TraceReader) reader = trace_reader_new(collect, &reading);
    for (size_t at = 0; at < size && !reading.error; at += piece)
        trace_reader_feed(reader, bytes + at, MIN(piece, size - at), &reading.error);
    reading.extent = trace_reader_extent(reader);
    return reading;
}

static Reading read_all(const Bytes *file)
{
    return read_in_pieces(file->items, file->count, file->count);
}

#define SAME(member) (a->member == b->member)

/* Field by field, so that it does not rest on the schema under test. */
static bool same_fields(const TraceRecord *a, const TraceRecord *b)
{
    switch (a->kind) {
    case TRACE_SEGMENT:
        return SAME(segment.index) && SAME(segment.time_ns);
    case TRACE_SETTINGS:
        return SAME(settings.start_unix_ns) && SAME(settings.command) &&
               SAME(settings.recorder_version) && SAME(settings.cpu_source) &&
               SAME(settings.frequency_hz) && SAME(settings.heap_mode) &&
               SAME(settings.heap_interval_bytes) && SAME(settings.wait_source) &&
               SAME(settings.is_attached) && SAME(settings.memory_interval_ns) &&
               SAME(settings.stats_interval_ns) && SAME(settings.stats_interval_bytes) &&
               SAME(settings.stats_options);
    case TRACE_STRING:
        return SAME(string);
    case TRACE_MODULE:
        return SAME(module.key.number) && SAME(module.kind) && SAME(module.path) &&
               SAME(module.build_id);
    case TRACE_FRAME:
        return SAME(frame.module.number) && SAME(frame.address);
    case TRACE_STACK:
        return SAME(stack.callers.index) && SAME(stack.frame.index);
    case TRACE_SYMBOL:
        return SAME(symbol.frame.index) && SAME(symbol.depth) && SAME(symbol.function.index) &&
               SAME(symbol.system_name.index) && SAME(symbol.file.index) && SAME(symbol.line) &&
               SAME(symbol.function_line) && SAME(symbol.function_start);
    case TRACE_PROCESS:
        return SAME(process.key.number) && SAME(process.time_ns) && SAME(process.pid) &&
               SAME(process.parent_pid);
    case TRACE_PROGRAM:
        return SAME(program.process.number) && SAME(program.time_ns) && SAME(program.is_exec) &&
               SAME(program.command);
    case TRACE_PROCESS_END:
        return SAME(process_end.process.number) && SAME(process_end.time_ns) &&
               SAME(process_end.ending) && SAME(process_end.code);
    case TRACE_THREAD:
        return SAME(thread.key.number) && SAME(thread.process.number) && SAME(thread.time_ns) &&
               SAME(thread.tid);
    case TRACE_THREAD_NAME:
        return SAME(thread_name.thread.number) && SAME(thread_name.name);
    case TRACE_THREAD_END:
        return SAME(thread_end.thread.number) && SAME(thread_end.time_ns);
    case TRACE_CPU_SAMPLE:
        return SAME(cpu_sample.thread.number) && SAME(cpu_sample.time_ns) &&
               SAME(cpu_sample.stack.index) && SAME(cpu_sample.count) && SAME(cpu_sample.cpu_ns);
    case TRACE_WAIT:
    case TRACE_WAIT_OPEN:
        return SAME(wait.thread.number) && SAME(wait.time_ns) && SAME(wait.duration_ns) &&
               SAME(wait.count) && SAME(wait.stack.index) && SAME(wait.evidence) &&
               SAME(wait.cause) && SAME(wait.call.index) && SAME(wait.object.index) &&
               SAME(wait.holder_tid) && SAME(wait.held_at_ns);
    case TRACE_HEAP_START:
        return SAME(heap_start.process.number) && SAME(heap_start.time_ns) &&
               SAME(heap_start.next_serial) && SAME(heap_start.inherited_from.number);
    case TRACE_HEAP_EVENTS:
        return SAME(heap_event.thread.number) && SAME(heap_event.stack.index) &&
               SAME(heap_event.time_ns) && SAME(heap_event.serial) && SAME(heap_event.size_bytes) &&
               SAME(heap_event.is_free);
    case TRACE_HEAP_CARRIED:
        return SAME(heap_carried.process.number) && SAME(heap_carried.serial) &&
               SAME(heap_carried.time_ns) && SAME(heap_carried.size_bytes) &&
               SAME(heap_carried.stack.index) && SAME(heap_carried.thread.number) &&
               SAME(heap_carried.tid);
    case TRACE_LOSS:
        return SAME(loss.time_ns) && SAME(loss.kind) && SAME(loss.count);
    case TRACE_WARNING:
        return SAME(warning.time_ns) && SAME(warning.subject) && SAME(warning.text);
    case TRACE_WATERMARK:
        return SAME(watermark_ns);
    case TRACE_END:
        return SAME(end.time_ns) && SAME(end.user_ns) && SAME(end.system_ns);
    case TRACE_MEMORY:
        return SAME(memory.process.number) && SAME(memory.time_ns) &&
               SAME(memory.anonymous_bytes) && SAME(memory.file_bytes) &&
               SAME(memory.shared_bytes) && SAME(memory.swap_bytes) &&
               SAME(memory.peak_rss_bytes) && SAME(memory.thread_count) &&
               SAME(memory.threads_started);
    case TRACE_TICK:
        return SAME(tick.time_ns) && SAME(tick.reasons) && SAME(tick.stack_count) &&
               SAME(tick.stack_bytes) && SAME(tick.recorder_rss_bytes);
    case TRACE_BLOCK_ABSENT:
        return SAME(block_absent.serial) && SAME(block_absent.absent_bytes);
    case TRACE_MAPPING:
        return SAME(mapping.serial) && SAME(mapping.size_bytes) && SAME(mapping.resident_bytes) &&
               SAME(mapping.mapped_ns) && SAME(mapping.stack.index) &&
               SAME(mapping.thread.number) && SAME(mapping.tid) && SAME(mapping.backing);
    case TRACE_PIN:
        return SAME(pin.stack.index) && SAME(pin.span_bytes) && SAME(pin.live_bytes) &&
               SAME(pin.error_bytes);
    case TRACE_LEDGER:
        return SAME(ledger.process.number) && SAME(ledger.time_ns) && SAME(ledger.starts_afresh) &&
               SAME(ledger.sees_heap) && SAME(ledger.sees_mappings) && SAME(ledger.rss_bytes) &&
               SAME(ledger.pss_bytes) && SAME(ledger.heap_live_bytes) &&
               SAME(ledger.heap_free_bytes) && SAME(ledger.mapped_bytes) &&
               SAME(ledger.stacks_bytes) && SAME(ledger.files_bytes) && SAME(ledger.shared_bytes) &&
               SAME(ledger.profiler_bytes) && SAME(ledger.heap_error_bytes) &&
               SAME(ledger.padding_bytes) && SAME(ledger.static_bytes) &&
               SAME(ledger.gc_heap_bytes);
    case TRACE_MARK:
        return SAME(mark.time_ns) && SAME(mark.kind) && SAME(mark.text);
    case TRACE_ZONE_EVENTS:
    case TRACE_ZONE_OPEN:
        return SAME(zone_event.thread.number) && SAME(zone_event.fiber) &&
               SAME(zone_event.time_ns) && SAME(zone_event.site.index);
    case TRACE_ZONE_NOTE:
        return SAME(zone_note.thread.number) && SAME(zone_note.fiber) && SAME(zone_note.time_ns) &&
               SAME(zone_note.has_value) && SAME(zone_note.value) && SAME(zone_note.text);
    case TRACE_FRAME_MARK:
        return SAME(frame_mark.thread.number) && SAME(frame_mark.time_ns) &&
               SAME(frame_mark.series.index);
    case TRACE_PLOT:
        return SAME(plot.thread.number) && SAME(plot.time_ns) && SAME(plot.name.index) &&
               SAME(plot.bits);
    case TRACE_FIBER:
        return SAME(fiber.thread.number) && SAME(fiber.time_ns) && SAME(fiber.fiber) &&
               SAME(fiber.name.index);
    case TRACE_LABEL:
        return SAME(label.thread.number) && SAME(label.time_ns) && SAME(label.key.index) &&
               SAME(label.value);
    case TRACE_MESSAGE:
        return SAME(message.thread.number) && SAME(message.time_ns) && SAME(message.level) &&
               SAME(message.stack.index) && SAME(message.text);
    case TRACE_POOL_EVENT:
        return SAME(pool_event.process.number) && SAME(pool_event.pool.index) &&
               SAME(pool_event.action) && SAME(pool_event.time_ns) && SAME(pool_event.serial) &&
               SAME(pool_event.thread.number) && SAME(pool_event.stack.index) &&
               SAME(pool_event.size_bytes) && SAME(pool_event.tid) &&
               SAME(pool_event.inherited_from.number);
    case TRACE_COLLECTOR:
        return SAME(collector.key) && SAME(collector.process.number) && SAME(collector.time_ns) &&
               SAME(collector.knowledge) && SAME(collector.name) && SAME(collector.version) &&
               SAME(collector.note);
    case TRACE_COLLECTION:
        return SAME(collection.collector) && SAME(collection.thread.number) &&
               SAME(collection.time_ns) && SAME(collection.duration_ns) &&
               SAME(collection.stack.index) && SAME(collection.is_shutdown) &&
               SAME(collection.heap_bytes) && SAME(collection.phase_ns[0]) &&
               SAME(collection.phase_ns[1]) && SAME(collection.phase_ns[2]) &&
               SAME(collection.phase_ns[3]);
    case TRACE_GC_PAUSE:
        return SAME(gc_pause.collector) && SAME(gc_pause.thread.number) && SAME(gc_pause.time_ns) &&
               SAME(gc_pause.duration_ns) && SAME(gc_pause.stack.index) &&
               SAME(gc_pause.is_shutdown);
    case TRACE_GC_TOTALS:
        return SAME(gc_totals.collector) && SAME(gc_totals.time_ns) &&
               SAME(gc_totals.collections) && SAME(gc_totals.total_ns) &&
               SAME(gc_totals.pause_ns) && SAME(gc_totals.max_pause_ns) &&
               SAME(gc_totals.heap_bytes) && SAME(gc_totals.max_heap_bytes) &&
               SAME(gc_totals.phase_ns[0]) && SAME(gc_totals.phase_ns[1]) &&
               SAME(gc_totals.phase_ns[2]) && SAME(gc_totals.phase_ns[3]);
    case TRACE_GC_ALLOC:
        return SAME(gc_alloc.collector) && SAME(gc_alloc.thread.number) && SAME(gc_alloc.time_ns) &&
               SAME(gc_alloc.stack.index) && SAME(gc_alloc.size_bytes);
    case TRACE_KIND_LIMIT:
        break;
    }
    return false;
}

static void assert_prefix_of_records(const Reading *reading)
{
    assert_in_range(reading->records.count, 0, G_N_ELEMENTS(RECORDS));
    const TraceRecord *next = RECORDS;
    vec_each (actual, &reading->records) {
        TraceRecord expected = *next++;
        each_text(&expected, intern_text, reading->texts);
        if (actual->kind != expected.kind || !same_fields(actual, &expected))
            fail_msg("a record of kind %d differs", expected.kind);
    }
}

static Bytes contents_of(int fd)
{
    Bytes file = {0};
    file.count = file.capacity = (size_t)lseek(fd, 0, SEEK_END);
    file.items = g_malloc(file.count);
    assert_int_equal(pread(fd, file.items, file.count, 0), file.count);
    close(fd);
    return file;
}

static Bytes write_records(size_t count)
{
    int fd = memfd_create("trace", 0);
    g_autoptr(TraceWriter) writer = trace_writer_new(fd, NULL);
    for (const TraceRecord *record = RECORDS; record < RECORDS + count; record++) {
        if (record->kind == TRACE_HEAP_EVENTS)
            trace_write_heap_event(writer, &record->heap_event);
        else if (record->kind == TRACE_ZONE_EVENTS)
            trace_write_zone_event(writer, &record->zone_event);
        else
            trace_write(writer, record);
        if (record->kind == TRACE_WATERMARK)
            assert_true(trace_writer_flush(writer, NULL));
    }
    assert_true(trace_writer_flush(writer, NULL));
    return contents_of(fd);
}

/* A trace of one chunk that holds these bytes. */
static Bytes wrap(const uint8_t *records, size_t size)
{
    g_auto(Bytes) plain = {0};
    g_auto(Bytes) chunk = {0};
    vec_append(&plain, records, size);
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    chunk_pack(zstd, &plain, CHUNK_OPENS_SEGMENT, &chunk);
    ZSTD_freeCCtx(zstd);

    Bytes file = write_records(0);
    vec_append(&file, chunk.items, chunk.count);
    return file;
}

TEST(every_kind_comes_back_in_pieces_of_any_size)
{
    uint64_t kinds = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(RECORDS); i++)
        kinds |= UINT64_C(1) << RECORDS[i].kind;
    assert_int_equal(kinds, (UINT64_C(1) << TRACE_KIND_LIMIT) - 1);

    g_auto(Bytes) file = write_records(G_N_ELEMENTS(RECORDS));
    for (size_t piece = 1; piece <= file.count; piece++) {
        g_auto(Reading) reading = read_in_pieces(file.items, file.count, piece);
        assert_null(reading.error);
        assert_int_equal(reading.records.count, G_N_ELEMENTS(RECORDS));
        assert_prefix_of_records(&reading);
        assert_int_equal(reading.extent.chunk_count, 3);
        assert_int_equal(reading.extent.whole_bytes, file.count);
    }
}

TEST(a_cut_trace_opens_up_to_its_last_whole_chunk)
{
    static const size_t RECORDS_BY_CHUNKS[] = {0, 11, 51};
    g_auto(Bytes) file = write_records(G_N_ELEMENTS(RECORDS));
    for (size_t size = 0; size < file.count; size++) {
        g_auto(Reading) reading = read_in_pieces(file.items, size, file.count);
        assert_null(reading.error);
        assert_int_equal(reading.extent.whole_bytes + reading.extent.partial_bytes, size);
        assert_in_range(reading.extent.chunk_count, 0, 2);
        assert_int_equal(reading.records.count, RECORDS_BY_CHUNKS[reading.extent.chunk_count]);
        assert_prefix_of_records(&reading);
    }
}

TEST(every_flipped_bit_is_noticed)
{
    g_auto(Bytes) file = write_records(G_N_ELEMENTS(RECORDS));
    for (size_t bit = 0; bit < 8 * file.count; bit++) {
        size_t at = bit / 8;
        file.items[at] ^= (uint8_t)(1 << bit % 8);
        g_auto(Reading) reading = read_all(&file);
        file.items[at] ^= (uint8_t)(1 << bit % 8);

        assert_prefix_of_records(&reading);
        const char *message = reading.error ? reading.error->message : "";
        if (at < offsetof(FileHeader, major))
            assert_contains(message, "not a Sonde trace");
        else if (at < offsetof(FileHeader, minor))
            assert_contains(message, "version");
        else if (at >= sizeof(FileHeader))
            assert_contains(message, "damaged");
    }
}

TEST(only_a_newer_major_version_is_refused)
{
    g_auto(Bytes) file = write_records(G_N_ELEMENTS(RECORDS));
    file.items[offsetof(FileHeader, minor)]++;
    g_auto(Reading) minor = read_all(&file);
    assert_null(minor.error);

    file.items[offsetof(FileHeader, major)]++;
    g_auto(Reading) major = read_all(&file);
    assert_contains(major.error->message, "newer version");
    assert_int_equal(major.records.count, 0);
}

TEST(unknown_kinds_and_fields_are_skipped)
{
    // clang-format off
    static const uint8_t CHUNK[] = {
        0xe8, 0x07, 2, 0xff, 0xff,            /* kind 1000 */
        TRACE_LOSS, 5, 10, 1, 3, 0xff, 0xff,  /* with more fields than we know */
        TRACE_LOSS, 1, 2,                     /* with fewer */
    };
    // clang-format on
    g_auto(Bytes) file = wrap(CHUNK, sizeof CHUNK);
    g_auto(Reading) reading = read_all(&file);
    assert_null(reading.error);
    assert_int_equal(reading.records.count, 2);
    assert_true(same_fields(&reading.records.items[0], &(TraceRecord){.loss = {5, 1, 3}}));
    assert_true(same_fields(&reading.records.items[1], &(TraceRecord){.loss = {6, 0, 0}}));
}

TEST(malformed_records_are_damage)
{
    static const struct {
        uint8_t bytes[8];
        size_t size;
    } CASES[] = {
        {{TRACE_LOSS, 9, 0}, 3},                     /* longer than its chunk */
        {{TRACE_STRING, 1, 'x'}, 3},                 /* text without an end */
        {{TRACE_STACK, 2, 0, 1}, 4},                 /* an undefined frame */
        {{TRACE_WATERMARK, 1, 1}, 3},                /* a negative time */
        {{TRACE_HEAP_EVENTS, 3, 1, 2, 0}, 5},        /* a time without facts */
        {{TRACE_HEAP_EVENTS, 5, 1, 2, 2, 8, 16}, 7}, /* an undefined stack */
        {{TRACE_ZONE_EVENTS, 3, 1, 2, 0}, 5},        /* a time without facts */
        {{TRACE_ZONE_EVENTS, 4, 1, 2, 1, 2}, 6},     /* an undefined site */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(Bytes) file = wrap(CASES[i].bytes, CASES[i].size);
        g_auto(Reading) reading = read_all(&file);
        assert_contains(reading.error ? reading.error->message : "", "damaged");
    }
}

TEST(heap_events_span_chunks)
{
    enum {
        COUNT = 300000
    };
    int fd = memfd_create("trace", 0);
    g_autoptr(TraceWriter) writer = trace_writer_new(fd, NULL);
    for (uint32_t i = 1; i <= COUNT; i++)
        trace_write_heap_event(writer, &(TraceHeapEvent){{i % 3}, {0}, 100 * i, i, i, false});
    assert_true(trace_writer_flush(writer, NULL));

    g_auto(Bytes) file = contents_of(fd);
    g_auto(Reading) reading = read_all(&file);
    assert_true(reading.extent.chunk_count > 1);
    assert_int_equal(reading.records.count, COUNT);
    uint32_t i = 0;
    vec_each (record, &reading.records) {
        i++;
        TraceRecord expected = {.heap_event = {{i % 3}, {0}, 100 * i, i, i, false}};
        assert_true(same_fields(record, &expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_comes_back_in_pieces_of_any_size),
        cmocka_unit_test(a_cut_trace_opens_up_to_its_last_whole_chunk),
        cmocka_unit_test(every_flipped_bit_is_noticed),
        cmocka_unit_test(only_a_newer_major_version_is_refused),
        cmocka_unit_test(unknown_kinds_and_fields_are_skipped),
        cmocka_unit_test(malformed_records_are_damage),
        cmocka_unit_test(heap_events_span_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
