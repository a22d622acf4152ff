/* Stacks that are hard to unwind. Most end in `work`, which both allocates and uses the CPU. */
#include "common.h"

#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

FRAME static void work(void)
{
    keep(malloc(LARGE));
    burn_ms(300);
}

/* The recursion moves the buffer below the pages that start-up has touched. */
FRAME static void under_buffer(int levels)
{
    char buffer[20 << 10];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    if (levels > 1)
        under_buffer(levels - 1);
    else
        work();
}

FRAME static void untouched_buffer(void)
{
    under_buffer(2);
}

FRAME static void descend(int levels)
{
    char buffer[1 << 10];
    memset(buffer, levels, sizeof buffer);
    __asm__ volatile("" : : "r"(buffer) : "memory");
    if (levels > 1)
        descend(levels - 1);
    else
        work();
}

FRAME static void deep(void)
{
    descend(200);
}

FRAME static void vdso(void)
{
    REPEAT_FOR_MS(300, 10000, clock_ns(CLOCK_MONOTONIC));
}

/* Some processors never stop between a predicted call and the jump behind it, so each call goes to
 * one of two stubs at random. */
FRAME static void plt(void)
{
    long (*stubs[2])(long);
    __asm__("lea labs@PLT(%%rip), %0; lea llabs@PLT(%%rip), %1" : "=r"(stubs[0]), "=r"(stubs[1]));
    unsigned long state = 1;
    REPEAT_FOR_MS(400, 100000, stubs[(state = state * 6364136223846793005 + 1) >> 63](repeat));
}

/* One byte before `traps_at_entry` lies another function, with another frame layout. */
void traps_at_entry(void);
__asm__(".text\n"
        ".type neighbour, @function\n"
        "neighbour:\n"
        ".cfi_startproc\n"
        "sub $40, %rsp\n"
        ".cfi_def_cfa_offset 48\n"
        "hlt\n"
        ".cfi_endproc\n"
        ".size neighbour, . - neighbour\n"
        ".type traps_at_entry, @function\n"
        "traps_at_entry:\n"
        ".cfi_startproc\n"
        "ud2\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size traps_at_entry, . - traps_at_entry\n");

FRAME static void on_trap(int number, siginfo_t *info, void *context)
{
    CHECK(number == info->si_signo);
    work();
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

FRAME static void signal_at_entry(void)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK(sigaction(SIGILL, &action, NULL) == 0);
    traps_at_entry();
}

FRAME __attribute__((noreturn)) static void never_returns(void)
{
    work();
    _exit(0);
}

FRAME static void noreturn_call(void)
{
    never_returns();
}

static stack_t guarded_stack(size_t size)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory + page, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = memory + page, .ss_size = size};
}

FRAME static void alternate_stack(void)
{
    stack_t stack = guarded_stack(32 << 10);
    CHECK(sigaltstack(&stack, NULL) == 0);
    signal_at_entry();
}

FRAME static void fiber_entry(void)
{
    work();
}

FRAME static void fiber(void)
{
    static ucontext_t home, away;
    CHECK(getcontext(&away) == 0);
    away.uc_stack = guarded_stack(16 << 10);
    away.uc_link = &home;
    makecontext(&away, fiber_entry, 0);
    CHECK(swapcontext(&home, &away) == 0);
}

FRAME static void *thread_entry(void *unused)
{
    work();
    return unused;
}

FRAME static void tiny_thread(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, thread_entry, NULL) == 0);
    join_thread(thread);
}

MAIN(SCENARIO(untouched_buffer), SCENARIO(deep), SCENARIO(vdso), SCENARIO(plt),
     SCENARIO(signal_at_entry), SCENARIO(noreturn_call), SCENARIO(alternate_stack), SCENARIO(fiber),
     SCENARIO(tiny_thread))
