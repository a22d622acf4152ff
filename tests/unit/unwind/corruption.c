/* Damaged copies of libc's table, and stacks of garbage. Every span ends at an unreadable page. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "self.h"
#include "testing.h"

enum {
    ROUNDS = 40,
    WALKS = 1000,
    STACK = 0x70000000,
    STACK_WORDS = 512,
    MAX_FRAMES = 64
};

static unsigned short seed[3] = {1, 2, 3};

static uint64_t random_below(uint64_t limit)
{
    return (uint64_t)nrand48(seed) % limit;
}

static uint8_t *allocate_guarded(size_t size)
{
    size_t page = (size_t)getpagesize();
    size_t rounded = (size + page - 1) / page * page;
    uint8_t *memory = mmap(NULL, rounded + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(memory + page, rounded, PROT_READ | PROT_WRITE), 0);
    return memory + page + rounded - size;
}

static UnwindSpan copy_damaged(UnwindSpan span, uint8_t *copy, size_t one_in)
{
    memcpy(copy, span.data, span.size);
    for (size_t i = 0; i < span.size / one_in; i++)
        copy[random_below(span.size)] = (uint8_t)random_below(256);
    return (UnwindSpan){copy, span.size, span.address};
}

static uint64_t random_word(const UnwindModule *module)
{
    switch (random_below(8)) {
    case 0:
        return (uint64_t)jrand48(seed) << random_below(40);
    case 1:
    case 2:
        return STACK + 8 * random_below(STACK_WORDS + 2) - random_below(2);
    default:
        return module->code.address + random_below(module->code.size);
    }
}

static bool find_module(void *context, uint64_t address, UnwindModule *module)
{
    *module = *(const UnwindModule *)context;
    return unwind_span_holds(module->code, address, 1);
}

/* Returns the number of frames found. */
static size_t walk_garbage(UnwindModule *module, uint64_t *words)
{
    static UnwindCache cache;
    static uint32_t space;
    UnwindSource source = {
        .find_module = find_module,
        .context = module,
        .stack = {(const uint8_t *)words, STACK_WORDS * sizeof *words, STACK},
        .space = ++space,
    };
    for (size_t i = 0; i < STACK_WORDS; i++)
        words[i] = random_word(module);

    size_t total = 0;
    for (size_t i = 0; i < WALKS; i++) {
        UnwindRegisters registers = {.known = (uint32_t)nrand48(seed) | UNWIND_FOLLOWED};
        for (size_t number = 0; number < UNWIND_REGISTER_COUNT; number++)
            registers.value[number] = random_word(module);
        registers.value[UNWIND_REGISTER_SP] = STACK + 8 * random_below(STACK_WORDS);

        uint64_t frames[2][MAX_FRAMES];
        UnwindRead reads[8];
        UnwindWalk walks[2];
        for (size_t pass = 0; pass < 2; pass++) {
            walks[pass] = (UnwindWalk){.frames = frames[pass],
                                       .capacity = MAX_FRAMES,
                                       .reads = reads,
                                       .reads_capacity = COUNT_OF(reads)};
            unwind_walk(&cache, &source, &registers, i % 2, &walks[pass]);
        }
        assert_int_equal(walks[0].end, walks[1].end);
        assert_int_equal(walks[0].count, walks[1].count);
        assert_memory_equal(frames[0], frames[1], walks[0].count * sizeof **frames);
        total += walks[0].count;
    }
    return total;
}

static UnwindModule find_libc(void)
{
    UnwindModule libc = {0};
    assert_true(self_find_module(NULL, (uint64_t)nrand48, &libc));
    return libc;
}

TEST(damaged_tables_and_garbage_stacks)
{
    const UnwindModule libc = find_libc();
    UnwindSpan index = {(const uint8_t *)libc.table.index,
                        libc.table.index_count * sizeof(UnwindIndexEntry), 0};
    uint8_t *frames_copy = allocate_guarded(libc.table.frames.size);
    uint8_t *index_copy = allocate_guarded(index.size);
    uint8_t *code_copy = allocate_guarded(libc.code.size);
    uint64_t *words = (uint64_t *)allocate_guarded(STACK_WORDS * sizeof *words);
    UnwindIndexEntry entries[8192];

    UnwindModule module = libc;
    module.code = copy_damaged(libc.code, code_copy, 100);
    size_t total = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        module.table = libc.table;
        module.table.frames = copy_damaged(libc.table.frames, frames_copy, 16U << round % 8);
        module.table.index = (const UnwindIndexEntry *)copy_damaged(index, index_copy, 500).data;
        if (round % 5 == 0)
            unwind_table_from_frames(module.table.frames, entries, COUNT_OF(entries),
                                     &module.table);
        total += walk_garbage(&module, words);
    }
    assert_true(total > ROUNDS * WALKS);
}

TEST(headers_and_sections_cut_at_every_byte)
{
    enum {
        MAX_BYTES = 512
    };
    const UnwindTable whole = find_libc().table;
    uint8_t *end = allocate_guarded(MAX_BYTES) + MAX_BYTES;
    for (size_t size = 0; size <= MAX_BYTES; size++) {
        UnwindTable table;
        memcpy(end - size, (const void *)whole.index_base, size);
        UnwindSpan header = {end - size, size, whole.index_base};
        assert_false(unwind_table_from_header(header, whole.frames, &table));
        assert_int_equal(table.index_count, 0);

        memcpy(end - size, whole.frames.data, size);
        UnwindSpan frames = {end - size, size, whole.frames.address};
        assert_true(unwind_table_from_frames(frames, NULL, 0, &table) <= size / 16);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_tables_and_garbage_stacks),
        cmocka_unit_test(headers_and_sections_cut_at_every_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
