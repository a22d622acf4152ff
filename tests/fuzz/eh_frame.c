/* The input's parts are a module's sections, a stack, and the places where walks start. */
#include "fuzz.h"

#include "unwind/search.h"

enum {
    PART_CODE,
    PART_HEADER,
    PART_FRAMES,
    PART_STACK,
    PART_STARTS, /* varints: the PC, SP and FP of each walk, as offsets into code and stack */
    PART_COUNT,

    PART_SPACING = 0x10000, /* a part's address is this, times its kind plus one */
    MAX_WALKS = 16,
    MAX_FRAMES = 32,
};

typedef struct {
    UnwindSpan parts[PART_COUNT];
    UnwindModule module;
} Subject;

static bool find_module(void *context, uint64_t address, UnwindModule *module)
{
    *module = ((const Subject *)context)->module;
    return address / PART_SPACING == PART_CODE + 1;
}

static bool read_word(void *context, uint64_t address, G_GNUC_UNUSED UnwindSpan *stack,
                      uint64_t *word)
{
    const Subject *subject = context;
    for (const UnwindSpan *part = subject->parts; part < subject->parts + PART_COUNT; part++) {
        if (unwind_span_holds(*part, address, sizeof *word))
            return memcpy(word, part->data + (address - part->address), sizeof *word);
    }
    return false;
}

/* What the cache has learnt from the first walk must not change the second. */
static void walk_from(const UnwindSource *source, UnwindRegisters registers, bool pc_is_return)
{
    static UnwindCache cache;
    static UnwindSearch search = {.calls.find_table = find_module};
    uint64_t frames[2][MAX_FRAMES];
    UnwindRead reads[8];
    UnwindWalk walks[2];
    for (size_t i = 0; i < 2; i++) {
        walks[i] = (UnwindWalk){.frames = frames[i],
                                .capacity = MAX_FRAMES,
                                .reads = reads,
                                .reads_capacity = G_N_ELEMENTS(reads)};
        unwind_walk(&cache, source, &registers, pc_is_return, &walks[i]);
    }
    g_assert_cmpint(walks[0].end, ==, walks[1].end);
    g_assert_cmpuint(walks[0].count, ==, walks[1].count);
    g_assert_true(memcmp(frames[0], frames[1], walks[0].count * sizeof **frames) == 0);

    registers.known = 1U << UNWIND_REGISTER_PC | 1U << UNWIND_REGISTER_SP;
    unwind_search_walk(&search, &cache, source, &registers, pc_is_return, &walks[0]);
}

static void walk_all(Subject *subject)
{
    static uint32_t space;
    const UnwindSpan *parts = subject->parts;
    UnwindSource source = {.find_module = find_module,
                           .stack = parts[PART_STACK],
                           .read_word = read_word,
                           .context = subject,
                           .space = ++space,
                           .knows_all_code = parts[PART_STACK].size % 16};
    Cursor starts = cursor_over(parts[PART_STARTS].data, parts[PART_STARTS].size);
    for (size_t i = 0; i < MAX_WALKS && cursor_left(&starts); i++) {
        UnwindRegisters registers = {.known = (1U << UNWIND_REGISTER_COUNT) - 1};
        for (size_t number = 0; number < UNWIND_REGISTER_COUNT; number++)
            registers.value[number] = source.stack.address + 8 * number;
        uint64_t pc = parts[PART_CODE].address + cursor_varint(&starts), start, end;
        registers.value[UNWIND_REGISTER_PC] = pc;
        registers.value[UNWIND_REGISTER_SP] = source.stack.address + cursor_varint(&starts);
        registers.value[UNWIND_REGISTER_FP] = source.stack.address + cursor_varint(&starts);
        walk_from(&source, registers, i % 2);
        if (unwind_table_function(&subject->module.table, pc, &start, &end))
            g_assert_true(start <= pc && pc < end);
    }
}

void fuzz_eh_frame(Cursor input)
{
    Subject subject = {0};
    for (Part part; part_next(&input, &part);) {
        size_t kind = part.kind % PART_COUNT, size = cursor_left(&part.bytes);
        g_free((void *)subject.parts[kind].data);
        /* A copy of the exact size, so that ASan sees any read beyond it. */
        subject.parts[kind] =
            (UnwindSpan){g_memdup2(part.bytes.at, size), size, (kind + 1) * PART_SPACING};
    }
    subject.module.code = subject.parts[PART_CODE];
    subject.module.entry = subject.module.code.address;

    UnwindSpan frames = subject.parts[PART_FRAMES];
    g_autofree UnwindIndexEntry *index = NULL;
    if (!unwind_table_from_header(subject.parts[PART_HEADER], frames, &subject.module.table)) {
        size_t count = unwind_table_from_frames(frames, NULL, 0, NULL);
        index = g_new(UnwindIndexEntry, count);
        unwind_table_from_frames(frames, index, count, &subject.module.table);
    }
    if (subject.parts[PART_STARTS].size)
        walk_all(&subject);
    for (size_t i = 0; i < PART_COUNT; i++)
        g_free((void *)subject.parts[i].data);
}
