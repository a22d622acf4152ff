/* Walks of made-up stacks through a made-up module, for what a live process will not do on cue. */
#include <string.h>

#include "synthetic.h"
#include "testing.h"

/* Each function is 0x10 bytes long. */
enum {
    MODULE = 0x100000,
    ROOT = MODULE + 0x100,
    LEAF = MODULE + 0x200,      /* no frame */
    SAVES_FP = MODULE + 0x300,  /* has pushed RBP */
    USES_FP = MODULE + 0x400,   /* has a frame pointer */
    EPILOGUE = MODULE + 0x500,  /* has popped RBP */
    SAVES_RBX = MODULE + 0x600, /* has pushed RBX */
    USES_RBX = MODULE + 0x700,  /* CFA = RBX + 8 */
    USES_R10 = MODULE + 0x800,  /* CFA = R10 + 8 */
    VFORK = MODULE + 0x900,     /* has popped its return address into RDI */
    CLONE = MODULE + 0xa00,     /* then the gap, and then a root */
    NEIGHBOUR = MODULE + 0xb00, /* no frame, and ends where the next begins */
    FIBER_EXIT = NEIGHBOUR + 0x10,
    BROKEN = MODULE + 0xc00,
    NO_TABLE = MODULE + 0xd00,
    MODULE_END = MODULE + 0x1000,
    JIT = 0x900000,
    STACK = 0x70000000,
};
enum {
    RAX = 0,
    RBX = 3,
    RDI = 5,
    R10 = 10,
    FP = UNWIND_REGISTER_FP
};

#define SLOT(n) (STACK + 8 * (n))
#define LIST(...) (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))
#define WALK(pc, ...) walk_from(pc, LIST(__VA_ARGS__))
#define ASSERT_WALK(expected_end, ...)                                                   \
    do {                                                                                 \
        assert_int_equal(scene.walk.end, expected_end);                                  \
        assert_int_equal(scene.walk.count, COUNT_OF(((const uint64_t[]){__VA_ARGS__}))); \
        assert_memory_equal(scene.frames, ((const uint64_t[]){__VA_ARGS__}),             \
                            8 * scene.walk.count);                                       \
    } while (0)

static struct {
    Synthetic synthetic;
    UnwindModule module;
    uint8_t code[MODULE_END - MODULE];
    bool is_unmapped;
    size_t lookups;
    UnwindSource source;
    UnwindRegisters registers;
    uint64_t frames[32];
    UnwindRead reads[32];
    UnwindWalk walk;
    UnwindCache cache;
} scene;

static bool find_module(void *context, uint64_t address, UnwindModule *module)
{
    (void)context;
    scene.lookups++;
    *module = scene.module;
    return !scene.is_unmapped && address >= MODULE && address < MODULE_END;
}

static int set_up(void **state)
{
    (void)state;
    const struct {
        uint32_t start;
        UnwindSpan instructions;
    } functions[] = {
        {ROOT, BYTES("\x07\x10")},
        {LEAF, BYTES("")},
        {SAVES_FP, BYTES("\x0e\x10\x86\x02")},
        {USES_FP, BYTES("\x0c\x06\x10\x86\x02")},
        {EPILOGUE, BYTES("\x86\x02")},
        {SAVES_RBX, BYTES("\x0e\x10\x83\x02")},
        {USES_RBX, BYTES("\x0d\x03")},
        {USES_R10, BYTES("\x0d\x0a")},
        {VFORK, BYTES("\x0e\x00\x09\x10\x05")},
        {CLONE, BYTES("")},
        {CLONE + 0x1a, BYTES("\x07\x10")},
        {NEIGHBOUR, BYTES("")},
        {FIBER_EXIT, BYTES("")},
        {BROKEN, BYTES("\x0b")},
    };
    memset(&scene, 0, sizeof scene);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        synthetic_add_function(&scene.synthetic, functions[i].start, 0x10,
                               functions[i].instructions);
    scene.module.table = synthetic_table(&scene.synthetic);
    scene.source = (UnwindSource){.find_module = find_module, .space = 1};
    scene.walk = (UnwindWalk){.frames = scene.frames,
                              .capacity = COUNT_OF(scene.frames),
                              .reads = scene.reads,
                              .reads_capacity = COUNT_OF(scene.reads)};
    return 0;
}

static void set_register(int number, uint64_t value)
{
    scene.registers.value[number] = value;
    scene.registers.known |= 1U << number;
}

static void set_code(uint64_t address, UnwindSpan bytes)
{
    memcpy(scene.code + (address - MODULE), bytes.data, bytes.size);
    scene.module.code = (UnwindSpan){scene.code, sizeof scene.code, MODULE};
    scene.source.space++;
}

/* Walks twice, since a warm cache takes another path to what must be the same result. */
static void walk_from(uint64_t pc, const uint64_t *words, size_t count)
{
    set_register(UNWIND_REGISTER_PC, pc);
    set_register(UNWIND_REGISTER_SP, STACK);
    scene.source.stack = (UnwindSpan){(const uint8_t *)words, 8 * count, STACK};
    unwind_walk(&scene.cache, &scene.source, &scene.registers, false, &scene.walk);
    UnwindWalk cold = scene.walk;

    scene.lookups = 0;
    unwind_walk(&scene.cache, &scene.source, &scene.registers, false, &scene.walk);
    assert_int_equal(scene.walk.count, cold.count);
    assert_int_equal(scene.walk.end, cold.end);
    assert_int_equal(scene.walk.root_sp, cold.root_sp);
    assert_int_equal(scene.walk.read_count, cold.read_count);
    assert_int_equal(scene.walk.used_initial_fp, cold.used_initial_fp);
}

TEST(each_way_to_end)
{
    WALK(LEAF, LEAF + 1, 0);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, LEAF);
    assert_int_equal(scene.walk.root_sp, SLOT(1));

    WALK(LEAF, SAVES_FP + 1, 0);
    ASSERT_WALK(UNWIND_END_UNREADABLE, LEAF, SAVES_FP);
    assert_int_equal(scene.walk.unreadable_address, SLOT(2));

    WALK(LEAF, BROKEN + 1, ROOT + 1);
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF, BROKEN);

    scene.walk.capacity = 2;
    WALK(LEAF, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, ROOT);
    WALK(LEAF, LEAF + 1, ROOT + 1);
    ASSERT_WALK(UNWIND_END_FULL, LEAF, LEAF);
}

TEST(the_log_holds_the_words_that_mattered)
{
    WALK(SAVES_FP, 0xbad, SAVES_FP + 1, SLOT(5), USES_FP + 1, 0xbad, 0xbad, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, SAVES_FP, SAVES_FP, USES_FP, ROOT);
    const UnwindRead expected[] = {
        {SLOT(1), SAVES_FP + 1}, {SLOT(3), USES_FP + 1}, {SLOT(2), SLOT(5)}, {SLOT(6), ROOT + 1}};
    assert_int_equal(scene.walk.read_count, COUNT_OF(expected));
    assert_memory_equal(scene.reads, expected, sizeof expected);
    assert_true(scene.walk.repeatable && !scene.walk.used_initial_fp);

    set_register(FP, SLOT(1));
    WALK(LEAF, USES_FP + 1, 0xbad, ROOT + 1);
    assert_true(scene.walk.repeatable && scene.walk.used_initial_fp);

    scene.walk.reads_capacity = 1;
    WALK(LEAF, LEAF + 1, ROOT + 1);
    assert_true(!scene.walk.repeatable && scene.walk.read_count == 1);
}

TEST(the_cache_keeps_rules_within_a_space_and_never_a_refusal)
{
    scene.is_unmapped = true;
    WALK(LEAF, ROOT + 1);
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF);

    scene.is_unmapped = false;
    WALK(LEAF, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, ROOT);
    assert_int_equal(scene.lookups, 0);

    scene.module.bias = LEAF - ROOT;
    scene.source.space++;
    WALK(LEAF, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF);
}

TEST(registers_are_recovered_and_never_assumed)
{
    scene.registers.value[FP] = SLOT(0);
    WALK(USES_FP, 0, ROOT + 1);
    ASSERT_WALK(UNWIND_END_NO_RULE, USES_FP);

    scene.registers.value[RBX] = SLOT(1);
    WALK(LEAF, USES_RBX + 1, ROOT + 1);
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF, USES_RBX);

    WALK(LEAF, SAVES_RBX + 1, SLOT(4), LEAF + 1, USES_RBX + 1, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, SAVES_RBX, LEAF, USES_RBX, ROOT);
    assert_int_equal(scene.lookups, 0);

    set_register(R10, SLOT(1));
    WALK(USES_R10, 0, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, USES_R10, ROOT);
    WALK(LEAF, USES_R10 + 1, ROOT + 1); /* a callee need not have kept R10 */
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF, USES_R10);
}

TEST(an_epilogue_has_its_register_back)
{
    set_register(FP, SLOT(1));
    WALK(EPILOGUE, USES_FP + 1, 0, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, EPILOGUE, USES_FP, ROOT);
}

TEST(cycles_end)
{
    set_register(FP, SLOT(0));
    WALK(USES_FP, SLOT(0), USES_FP + 1);
    ASSERT_WALK(UNWIND_END_NO_RULE, USES_FP, USES_FP);
    WALK(USES_FP, SLOT(2), USES_FP + 1, SLOT(0), USES_FP + 1);
    assert_int_equal(scene.walk.end, UNWIND_END_NO_RULE);
}

TEST(vfork_and_clone)
{
    set_register(RDI, LEAF + 1);
    WALK(VFORK, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, VFORK, LEAF, ROOT);

    set_register(RAX, 1234);
    WALK(CLONE + 0x12, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, CLONE + 0x12, ROOT);
    set_register(RAX, 0);
    WALK(CLONE + 0x12, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, CLONE + 0x12);
}

TEST(a_fiber_never_ends_in_a_neighbour)
{
    WALK(LEAF, FIBER_EXIT, LEAF + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, FIBER_EXIT);

    set_code(FIBER_EXIT - 2, BYTES("\xff\xd0")); /* call *%rax */
    WALK(LEAF, FIBER_EXIT, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, FIBER_EXIT - 1, ROOT);

    set_code(FIBER_EXIT, BYTES("\x48\x89\xdc")); /* mov %rbx, %rsp */
    WALK(LEAF, FIBER_EXIT, LEAF + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, FIBER_EXIT);
    WALK(LEAF, FIBER_EXIT + 9, LEAF + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, FIBER_EXIT + 8);
}

TEST(only_short_entry_code_is_a_root)
{
    scene.module.entry = LEAF - 0x40;
    WALK(LEAF, LEAF - 0x10);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, LEAF - 0x11);

    scene.module.entry = LEAF - 0xc0;
    WALK(LEAF, LEAF - 0xb0);
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF, LEAF - 0xb1);
}

TEST(only_believable_frame_pointers_are_followed)
{
    const uint64_t unbelievable[] = {0, SLOT(-2), SLOT(1) + 4, SLOT(1 << 20)};
    for (size_t i = 0; i < COUNT_OF(unbelievable); i++) {
        set_register(FP, unbelievable[i]);
        WALK(NO_TABLE, 0, 0, ROOT + 1, 0);
        ASSERT_WALK(UNWIND_END_NO_RULE, NO_TABLE);
    }
    set_register(FP, SLOT(1));
    WALK(NO_TABLE, 0, 0, ROOT + 2);
    ASSERT_WALK(UNWIND_END_ROOT, NO_TABLE, ROOT + 1);
    WALK(NO_TABLE, 0, 0, 0);
    ASSERT_WALK(UNWIND_END_NO_RULE, NO_TABLE);
    WALK(NO_TABLE, USES_FP + 1, 0, ROOT + 2); /* the frame pointer is the caller's */
    ASSERT_WALK(UNWIND_END_NO_RULE, NO_TABLE);

    set_code(ROOT, BYTES("\x90\x90")); /* no call */
    WALK(NO_TABLE, 0, 0, ROOT + 2);
    ASSERT_WALK(UNWIND_END_NO_RULE, NO_TABLE);

    set_code(ROOT, BYTES("\xe8\xfb\x02\x00\x00")); /* call USES_FP, whose frame this must be */
    set_code(USES_FP, BYTES("\x55\x48\x89\xe5"));
    WALK(NO_TABLE, 0, 0, ROOT + 5);
    ASSERT_WALK(UNWIND_END_NO_RULE, NO_TABLE);
}

TEST(reading_ahead_stops_at_a_call_that_never_returns)
{
    set_code(ROOT, BYTES("\xff\xd0"));
    set_code(NO_TABLE, BYTES("\xff\xd0\x5b\xc3")); /* call; pop; ret */
    WALK(LEAF, NO_TABLE + 2, 0, ROOT + 2);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, NO_TABLE + 1, ROOT + 1);

    set_code(NO_TABLE, BYTES("\xff\xd0\x53\x5b\xc3")); /* call; and a whole function */
    WALK(LEAF, NO_TABLE + 2, ROOT + 2, 0);
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF, NO_TABLE + 1);
}

TEST(unknown_code_is_listed_if_something_vouches_for_it)
{
    set_register(FP, SLOT(1));
    WALK(LEAF, JIT + 1, SLOT(3), JIT + 2, 0, ROOT + 1);
    ASSERT_WALK(UNWIND_END_ROOT, LEAF, JIT, JIT + 1, ROOT);
    WALK(LEAF, JIT + 1, SLOT(3), JIT + 2, 0, JIT + 3);
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF, JIT);
    WALK(LEAF, 42, 0, ROOT + 1);
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF);

    scene.source.knows_all_code = true;
    WALK(LEAF, JIT + 1, 0, ROOT + 1);
    ASSERT_WALK(UNWIND_END_NO_RULE, LEAF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_way_to_end, set_up),
        cmocka_unit_test_setup(the_log_holds_the_words_that_mattered, set_up),
        cmocka_unit_test_setup(the_cache_keeps_rules_within_a_space_and_never_a_refusal, set_up),
        cmocka_unit_test_setup(registers_are_recovered_and_never_assumed, set_up),
        cmocka_unit_test_setup(an_epilogue_has_its_register_back, set_up),
        cmocka_unit_test_setup(cycles_end, set_up),
        cmocka_unit_test_setup(vfork_and_clone, set_up),
        cmocka_unit_test_setup(a_fiber_never_ends_in_a_neighbour, set_up),
        cmocka_unit_test_setup(only_short_entry_code_is_a_root, set_up),
        cmocka_unit_test_setup(only_believable_frame_pointers_are_followed, set_up),
        cmocka_unit_test_setup(reading_ahead_stops_at_a_call_that_never_returns, set_up),
        cmocka_unit_test_setup(unknown_code_is_listed_if_something_vouches_for_it, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
