/* Walks of this process, against backtrace(3). */
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>

#include "frames.h"
#include "self.h"
#include "testing.h"

#define NOINLINE __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

enum {
    MAX_FRAMES = 256,
    STACK_BYTES = 256 << 10
};

typedef struct {
    uint64_t frames[MAX_FRAMES];
    UnwindRead reads[2 * MAX_FRAMES];
    UnwindWalk walk;
} Result;

/* Every scene is walked with a cold cache and a warm one, with and without the instructions. */
static Result results[4];
static void *expected[MAX_FRAMES];
static size_t expected_count;
static uint64_t observer_return;
static UnwindCache cache;

/* With an alternate signal stack, the rest is somewhere else. */
static bool read_other_stack(void *context, uint64_t address, UnwindSpan *stack, uint64_t *word)
{
    (void)context;
    *stack = self_source(address).stack;
    *word = unwind_span_word(*stack, address);
    return true;
}

NOINLINE static void observe(void)
{
    static uint32_t space;
    static ucontext_t context;
    getcontext(&context);
    UnwindRegisters registers = self_registers(&context);
    registers.known = UNWIND_FOLLOWED | UNWIND_CALLEE_SAVED;
    UnwindSource source = self_source(registers.value[UNWIND_REGISTER_SP]);
    source.read_word = read_other_stack;

    for (size_t i = 0; i < COUNT_OF(results); i++) {
        Result *result = &results[i];
        source.space = i % 2 ? space : ++space;
        source.find_module = i < 2 ? self_find_module : self_find_module_without_code;
        result->walk = (UnwindWalk){.frames = result->frames,
                                    .capacity = MAX_FRAMES,
                                    .reads = result->reads,
                                    .reads_capacity = COUNT_OF(result->reads)};
        unwind_walk(&cache, &source, &registers, true, &result->walk);
    }
    expected_count = (size_t)backtrace(expected, MAX_FRAMES);
    observer_return = (uint64_t)__builtin_return_address(0);
}

static const UnwindWalk *assert_whole(void)
{
    const UnwindWalk *first = &results[0].walk;
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        const UnwindWalk *walk = &results[i].walk;
        assert_int_equal(walk->end, UNWIND_END_ROOT);
        assert_int_equal(walk->count, first->count);
        assert_memory_equal(walk->frames, first->frames, first->count * sizeof(uint64_t));
        assert_int_equal(walk->root_sp, first->root_sp);
    }
    return first;
}

/* `exact_count` is the number of frames that made no call. */
static const UnwindWalk *assert_like_backtrace(size_t exact_count)
{
    const UnwindWalk *walk = assert_whole();
    size_t skipped = 0; /* a sanitizer wraps backtrace */
    while (skipped < expected_count && (uint64_t)expected[skipped] != observer_return)
        skipped++;
    assert_int_equal(walk->count - 1, expected_count - skipped);

    for (size_t i = 1; i < walk->count; i++) {
        uint64_t address = (uint64_t)expected[skipped + i - 1];
        if (walk->frames[i] == address)
            exact_count--;
        else
            assert_int_equal(walk->frames[i], address - 1);
    }
    assert_int_equal(exact_count, 0);
    return walk;
}

static bool has_frame_in(const UnwindWalk *walk, uint64_t start, size_t size)
{
    for (size_t i = 0; i < walk->count; i++) {
        if (walk->frames[i] - start < size)
            return true;
    }
    return false;
}

NOINLINE static void recurse(size_t depth)
{
    if (depth > 0)
        recurse(depth - 1);
    else
        observe();
    NO_TAIL_CALL();
}

NOINLINE static void recurse_with_alloca(size_t depth)
{
    *(volatile char *)__builtin_alloca(depth * 24 + 1) = 0;
    if (depth > 0)
        recurse_with_alloca(depth - 1);
    else
        recurse(2);
    NO_TAIL_CALL();
}

TEST(plain_calls_are_repeatable)
{
    recurse(100);
    const UnwindWalk *cold = assert_like_backtrace(0);
    const UnwindWalk *warm = &results[1].walk;
    assert_false(cold->crossed_signal);
    assert_true(cold->repeatable && warm->repeatable);
    assert_int_equal(cold->read_count, warm->read_count);
    assert_memory_equal(cold->reads, warm->reads, cold->read_count * sizeof(UnwindRead));
}

TEST(frames_of_variable_size)
{
    recurse_with_alloca(10);
    assert_true(assert_like_backtrace(0)->repeatable);
}

NOINLINE static void with_aligned_local_and_alloca(void)
{
    _Alignas(128) volatile char aligned[128];
    aligned[0] = 8;
    *(volatile char *)__builtin_alloca((size_t)aligned[0]) = 0;
    recurse_with_alloca(1);
    NO_TAIL_CALL();
}

static void nest_odd_frames(void)
{
    static size_t depth;
    if (++depth % 8 == 0)
        with_aligned_local_and_alloca();
    else
        (depth % 3 ? call_with_rbx_frame : call_realigned)(nest_odd_frames);
    NO_TAIL_CALL();
}

TEST(realigned_frames)
{
    nest_odd_frames();
    assert_false(assert_like_backtrace(0)->repeatable);
}

NOINLINE static void with_huge_frame(void)
{
    volatile char buffer[600 << 10];
    buffer[0] = 1;
    recurse((size_t)buffer[0]);
    NO_TAIL_CALL();
}

TEST(a_frame_too_large_for_a_compact_rule)
{
    with_huge_frame();
    assert_like_backtrace(0);
}

static jmp_buf escape;

static void observe_and_escape(void)
{
    observe();
    longjmp(escape, 1);
}

TEST(a_call_as_the_last_instruction)
{
    if (!setjmp(escape))
        call_last(observe_and_escape);
    assert_like_backtrace(0);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    observe();
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += TRAP_BYTES;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    assert_int_equal(sigaction(number, &action, NULL), 0);
}

TEST(a_signal_at_the_first_instruction)
{
    handle(SIGILL, on_trap, 0);
    call_with_rbx_frame(trap_at_entry);
    const UnwindWalk *walk = assert_like_backtrace(2);
    assert_true(has_frame_in(walk, (uint64_t)trap_at_entry, 1));
    assert_true(walk->crossed_signal);
    assert_false(walk->repeatable);
}

TEST(a_signal_on_another_stack)
{
    static char memory[STACK_BYTES];
    stack_t previous;
    assert_int_equal(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = STACK_BYTES}, &previous),
                     0);
    handle(SIGILL, on_trap, SA_ONSTACK);
    call_realigned(trap_at_entry);
    sigaltstack(&previous, NULL);
    assert_like_backtrace(2);
}

static void *read_only_page;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    observe();
    mprotect(read_only_page, 1, PROT_READ | PROT_WRITE);
}

TEST(a_signal_in_the_vdso)
{
    if (!getauxval(AT_SYSINFO_EHDR))
        skip();
    read_only_page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, on_fault, 0);
    clock_gettime(CLOCK_MONOTONIC_COARSE, read_only_page);
    munmap(read_only_page, 1);
    assert_true(has_frame_in(assert_like_backtrace(2), getauxval(AT_SYSINFO_EHDR), 16 << 10));
}

static void *run_thread(void *argument)
{
    recurse(3);
    return argument;
}

TEST(a_thread)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_thread, NULL), 0);
    pthread_join(thread, NULL);
    assert_like_backtrace(0);
}

static uint64_t planted_address;

static void run_fiber(void)
{
    planted_address = (uint64_t)__builtin_return_address(0);
    recurse(3);
}

TEST(a_fiber_ends_at_its_entry)
{
    static char memory[STACK_BYTES];
    static ucontext_t fiber;
    static ucontext_t home;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = memory, .ss_size = STACK_BYTES};
    fiber.uc_link = &home;
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&home, &fiber);

    const UnwindWalk *walk = assert_like_backtrace(1);
    assert_int_equal(walk->frames[walk->count - 1], planted_address);
    assert_true(walk->repeatable);
}

static void (*gateway)(Callback *);

static void pass_gateway_again(void)
{
    gateway(observe);
    NO_TAIL_CALL();
}

/* backtrace stops where there is no table, so we compare with the same calls where there is one. */
static void assert_passes(void (*without_table)(Callback *), size_t size)
{
    static Result with_table;
    for (volatile int round = 0; round < 2; round++) {
        with_table = results[0];
        gateway = round == 0 ? call_with_rbx_frame : without_table;
        gateway(pass_gateway_again);
    }
    const UnwindWalk *walk = assert_whole();
    assert_int_equal(walk->count, with_table.walk.count);
    assert_false(walk->repeatable);
    for (size_t i = 0; i < walk->count; i++) {
        if (i == 1 || i == 3)
            assert_true(walk->frames[i] - (uint64_t)without_table < size);
        else
            assert_int_equal(walk->frames[i], with_table.frames[i]);
    }
}

TEST(frames_with_no_table)
{
    size_t size = (uint64_t)call_without_table_end - (uint64_t)call_without_table;
    assert_passes(call_without_table, size);

    void *jit = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(jit, (const void *)call_without_table, size);
    assert_int_equal(mprotect(jit, size, PROT_READ | PROT_EXEC), 0);
    assert_passes((void (*)(Callback *))jit, size);
    munmap(jit, size);
}

int main(void)
{
    backtrace(expected, 1); /* the first call loads a library */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_calls_are_repeatable),
        cmocka_unit_test(frames_of_variable_size),
        cmocka_unit_test(realigned_frames),
        cmocka_unit_test(a_frame_too_large_for_a_compact_rule),
        cmocka_unit_test(a_call_as_the_last_instruction),
        cmocka_unit_test(a_signal_at_the_first_instruction),
        cmocka_unit_test(a_signal_on_another_stack),
        cmocka_unit_test(a_signal_in_the_vdso),
        cmocka_unit_test(a_thread),
        cmocka_unit_test(a_fiber_ends_at_its_entry),
        cmocka_unit_test(frames_with_no_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
