/* Walks from every instruction that some real code executes, as a sampler might, and compares with
 * the calls seen on the way there. Also walks from inside the dynamic linker at start-up. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

#include "frames.h"
#include "self.h"
#include "testing.h"

enum {
    MAX_FRAMES = 128,
    TRAP_FLAG = 0x100,
    MAX_CALL_BYTES = 8
};

static UnwindCache cache;

static struct {
    UnwindRead calls[MAX_FRAMES]; /* where each return address is, and what */
    size_t depth;
    size_t outer_count;
    uint64_t last_pc;
    uint64_t last_sp;
    size_t steps;
    size_t stack_bytes;
    size_t mistakes;
    uint64_t first_mistake;
} trail;

static void note_calls(uint64_t pc, uint64_t sp)
{
    while (trail.depth > 0 && trail.calls[trail.depth - 1].address < sp)
        trail.depth--;
    uint64_t top = *(const uint64_t *)sp;
    if (sp == trail.last_sp - 8 && top - trail.last_pc <= MAX_CALL_BYTES)
        trail.calls[trail.depth++] = (UnwindRead){sp, top};
    trail.last_pc = pc;
    trail.last_sp = sp;
}

static bool matches_trail(const UnwindWalk *walk)
{
    if (walk->end != UNWIND_END_ROOT || walk->count != trail.outer_count + trail.depth)
        return false;
    for (size_t i = 1; i <= trail.depth; i++) {
        if (walk->frames[i] != trail.calls[trail.depth - i].value - 1)
            return false;
    }
    return true;
}

/* Returns how much of the C stack the walk wrote to. */
static size_t walk_and_measure(const UnwindRegisters *registers, UnwindWalk *walk)
{
    enum {
        PAINTED_WORDS = 512,
        PAINT = 0x5a5a5a5a
    };
    UnwindSource source = self_source(registers->value[UNWIND_REGISTER_SP]);
    volatile uint64_t *sp;
    __asm__ volatile("mov %%rsp, %0" : "=r"(sp));
    for (size_t i = 1; i <= PAINTED_WORDS; i++)
        *(sp - i) = PAINT;

    unwind_walk(&cache, &source, registers, false, walk);

    size_t used = PAINTED_WORDS;
    while (*(sp - used) == PAINT)
        used--;
    return used * sizeof *sp;
}

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    UnwindRegisters registers = self_registers(context);
    uint64_t pc = registers.value[UNWIND_REGISTER_PC];
    uint64_t sp = registers.value[UNWIND_REGISTER_SP];
    note_calls(pc, sp);

    uint64_t frames[MAX_FRAMES];
    UnwindWalk walk = {.frames = frames, .capacity = MAX_FRAMES};
    size_t stack_bytes = walk_and_measure(&registers, &walk);
    if (stack_bytes > trail.stack_bytes)
        trail.stack_bytes = stack_bytes;
    if (trail.steps++ == 0)
        trail.outer_count = walk.count - trail.depth;
    if (!matches_trail(&walk) && trail.mistakes++ == 0)
        trail.first_mistake = pc;
}

/* The flag is set and cleared from a handler, which changes no register that a table describes. */
static void on_toggle(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_EFL] ^= TRAP_FLAG;
    registers[REG_RIP] += TRAP_BYTES;
    trail.last_pc = (uint64_t)registers[REG_RIP];
    trail.last_sp = (uint64_t)registers[REG_RSP];
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(number, &action, NULL), 0);
}

static void step_through(Callback *work)
{
    /* A frame of variable size needs its frame pointer, so every walk must recover that too. */
    volatile size_t size = 16;
    *(volatile char *)__builtin_alloca(size) = 0;

    memset(&trail, 0, sizeof trail);
    handle(SIGTRAP, on_step);
    handle(SIGILL, on_toggle);
    __asm__ volatile("ud2" ::: "memory");
    work();
    __asm__ volatile("ud2" ::: "memory");

    print_message("%zu walks in at most %zu bytes of stack\n", trail.steps, trail.stack_bytes);
    assert_true(trail.steps > 10);
#ifdef __OPTIMIZE__
    assert_true(trail.stack_bytes < 1024);
#endif
    Dl_info place = {.dli_fname = "an unloaded module"};
    if (trail.mistakes > 0) {
        dladdr((void *)trail.first_mistake, &place);
        fail_msg("%zu of %zu walks are wrong, the first at %s+%#lx", trail.mistakes, trail.steps,
                 place.dli_fname, trail.first_mistake - (uint64_t)place.dli_fbase);
    }
}

static int compare_bytes(const void *left, const void *right)
{
    return *(const char *)left - *(const char *)right;
}

static void use_libc(void)
{
    char text[64];
    snprintf(text, sizeof text, "%d %g", getpid(), 1.5);
    qsort(text, strlen(text), 1, compare_bytes);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now); /* in the vDSO */
}

static void do_nothing(void)
{
}

static void use_odd_frames(void)
{
    call_with_rbx_frame(do_nothing);
    call_realigned(do_nothing);
    call_without_table(do_nothing);
}

static void use_plugin(void)
{
    void *plugin = dlopen(PLUGIN, RTLD_LAZY);
    if (!plugin)
        abort();
    dlclose(plugin);
}

TEST(every_instruction_of_libc_and_the_vdso)
{
    step_through(use_libc);
}

TEST(every_instruction_of_odd_frames)
{
    step_through(use_odd_frames);
}

TEST(every_instruction_of_loading_binding_and_unloading)
{
    step_through(use_plugin);
}

/* Start-up is too early to walk, so we keep a copy of the stack, as perf does. */
typedef struct {
    UnwindRegisters registers;
    size_t size;
    uint8_t stack[32 << 10];
} Snapshot;

extern void *__libc_stack_end;
static Snapshot while_relocating;
static Snapshot while_constructing;

static void take_snapshot(Snapshot *snapshot)
{
    uint64_t *value = snapshot->registers.value;
    __asm__ volatile("mov %%rsp, %0; mov %%rbp, %1; lea 0(%%rip), %%rax; mov %%rax, %2"
                     : "=m"(value[UNWIND_REGISTER_SP]), "=m"(value[UNWIND_REGISTER_FP]),
                       "=m"(value[UNWIND_REGISTER_PC])
                     :
                     : "rax");
    snapshot->registers.known = UNWIND_FOLLOWED;
    const volatile uint8_t *byte = (const uint8_t *)value[UNWIND_REGISTER_SP];
    while (byte < (uint8_t *)__libc_stack_end && snapshot->size < sizeof snapshot->stack)
        snapshot->stack[snapshot->size++] = *byte++;
}

__attribute__((used)) static Callback *resolve(void)
{
    take_snapshot(&while_relocating);
    return do_nothing;
}
void resolved_at_start(void) __attribute__((ifunc("resolve")));

static void construct(void)
{
    resolved_at_start();
    take_snapshot(&while_constructing);
}
__attribute__((used, section(".preinit_array"))) static Callback *const early = construct;

static void assert_rooted_in_dynamic_linker(const Snapshot *snapshot)
{
    uint64_t frames[MAX_FRAMES];
    UnwindWalk walk = {.frames = frames, .capacity = MAX_FRAMES};
    UnwindSource source = {
        .find_module = self_find_module_without_code,
        .stack = {snapshot->stack, snapshot->size, snapshot->registers.value[UNWIND_REGISTER_SP]},
        .space = 2,
    };
    unwind_walk(&cache, &source, &snapshot->registers, false, &walk);
    assert_int_equal(walk.end, UNWIND_END_ROOT);

    const Elf64_Ehdr *linker = (const Elf64_Ehdr *)getauxval(AT_BASE);
    uint64_t entry = (uint64_t)linker + linker->e_entry;
    assert_in_range(frames[walk.count - 1], entry, entry + 128);
}

TEST(stacks_at_start_up_are_whole)
{
    assert_rooted_in_dynamic_linker(&while_relocating);
    assert_rooted_in_dynamic_linker(&while_constructing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_of_libc_and_the_vdso),
        cmocka_unit_test(every_instruction_of_odd_frames),
        cmocka_unit_test(every_instruction_of_loading_binding_and_unloading),
        cmocka_unit_test(stacks_at_start_up_are_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
