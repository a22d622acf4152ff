/* Walks of this process without FP, against the same walks with it. Each argument is a build of
 * scenes.c. */
#include "unwind/search.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "scenes.h"
#include "self.h"
#include "testing.h"

enum {
    MAX_FRAMES = 256
};

/* In rising order of badness. */
typedef enum {
    EQUAL,
    CUT,
    WRONG,
    NOT_PLAYED
} Outcome;

static UnwindCache cache;
static UnwindSearch search;
static Outcome outcome;
static Outcome outcome_in_main;
static char **builds;

/* One buffer for all reads, so that a window kept for too long shows. */
static bool read_word(void *context, uint64_t address, UnwindSpan *stack, uint64_t *word)
{
    (void)context;
    static uint64_t buffer[1024];
    ssize_t size = process_vm_readv(getpid(), &(struct iovec){buffer, sizeof buffer}, 1,
                                    &(struct iovec){(void *)address, sizeof buffer}, 1, 0);
    *stack = (UnwindSpan){(const uint8_t *)buffer, size < 0 ? 0 : (size_t)size, address};
    *word = buffer[0];
    return stack->size >= sizeof *word;
}

static Outcome compare(const UnwindWalk *truth, const UnwindWalk *walk)
{
    if (truth->end != UNWIND_END_ROOT || walk->count > truth->count ||
        memcmp(walk->frames, truth->frames, walk->count * sizeof(uint64_t)) != 0)
        return WRONG;
    if (walk->end != UNWIND_END_ROOT)
        return CUT;
    return walk->count == truth->count ? EQUAL : WRONG;
}

/* Walks from its caller, with a cold cache and a warm one. */
__attribute__((noinline)) static void block(void *buffer)
{
    static uint32_t space;
    static uint64_t frames[2][MAX_FRAMES];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    const uint64_t *frame = __builtin_frame_address(0);
    UnwindRegisters registers = {.known = UNWIND_FOLLOWED};
    registers.value[UNWIND_REGISTER_FP] = frame[0];
    registers.value[UNWIND_REGISTER_PC] = frame[1];
    registers.value[UNWIND_REGISTER_SP] = (uint64_t)(frame + 2);
    UnwindSource source = {.find_module = self_find_module,
                           .read_word = read_word,
                           .space = ++space,
                           .knows_all_code = true};
    UnwindWalk truth = {.frames = frames[0], .capacity = MAX_FRAMES};
    unwind_walk(&cache, &source, &registers, true, &truth);

    registers.known &= ~(1U << UNWIND_REGISTER_FP);
    registers.value[UNWIND_REGISTER_FP] = 0;
    outcome = EQUAL;
    for (int round = 0; round < 2; round++) {
        UnwindWalk walk = {.frames = frames[1], .capacity = MAX_FRAMES};
        unwind_search_walk(&search, &cache, &source, &registers, true, &walk);
        Outcome result = compare(&truth, &walk);
        outcome = result > outcome ? result : outcome;
    }
}

/* Searches leave their own findings on the stack, which would differ with how this file is built.
 */
__attribute__((noinline, no_sanitize("address"))) static void wipe_stack(void)
{
    char below[64 << 10];
    explicit_bzero(below, sizeof below);
}

static size_t count_failures(const char *build, const Scene *scene)
{
    static const size_t sizes[] = {1, 100, 768, 3000, 20000, 1 << 20};
    size_t failures = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        outcome = NOT_PLAYED;
        wipe_stack();
        scene->play(block, sizes[i]);
        if (outcome > (scene->may_be_cut ? CUT : EQUAL)) {
            print_error("%s: %s, %zu bytes: %s\n", build, scene->name, sizes[i],
                        outcome == CUT ? "cut" : "wrong");
            failures++;
        }
    }
    return failures;
}

TEST(finds_the_true_frame_among_stale_ones)
{
    size_t failures = 0;
    assert_non_null(*builds);
    for (char **build = builds; *build; build++) {
        void *library = dlopen(*build, RTLD_LAZY);
        assert_non_null(library);
        const Scene *scene = dlsym(library, "scenes");
        assert_non_null(scene);
        for (; scene->name; scene++)
            failures += count_failures(*build, scene);
    }
    assert_int_equal(failures, 0);
}

TEST(finds_main_above_what_start_up_left)
{
    assert_int_equal(outcome_in_main, EQUAL);
}

TEST(stays_cut_where_there_is_no_frame)
{
    const size_t page_bytes = 4096;
    uint64_t *junk = mmap(NULL, 2 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(junk, page_bytes, PROT_READ | PROT_WRITE), 0);
    for (size_t i = 0; i < page_bytes / sizeof *junk; i++)
        junk[i] = i % 3 ? (uint64_t)__builtin_return_address(0) : 0;
    UnwindSource source = {.find_module = self_find_module,
                           .read_word = read_word,
                           .space = UINT32_MAX,
                           .knows_all_code = true};
    /* Asking for the frame's address gives this function an FP. */
    __asm__ volatile("" : : "r"(__builtin_frame_address(0)));
    ucontext_t context;
    getcontext(&context);
    UnwindRegisters registers = self_registers(&context);
    registers.known = 1U << UNWIND_REGISTER_PC | 1U << UNWIND_REGISTER_SP;
    registers.value[UNWIND_REGISTER_SP] = (uint64_t)junk;

    uint64_t frames[MAX_FRAMES];
    UnwindWalk walk = {.frames = frames, .capacity = MAX_FRAMES};
    unwind_search_walk(&search, &cache, &source, &registers, true, &walk);
    assert_int_equal(walk.end, UNWIND_END_NO_RULE);
    assert_int_equal(walk.count, 1);
    munmap(junk, 2 * page_bytes);
}

int main(int argc, char **argv)
{
    builds = argv + 1;
    search.calls.find_table = self_find_module_without_code;
    block(__builtin_alloca((size_t)argc * 4096));
    outcome_in_main = outcome;

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_true_frame_among_stale_ones),
        cmocka_unit_test(finds_main_above_what_start_up_left),
        cmocka_unit_test(stays_cut_where_there_is_no_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
