#include "agent/stack_memory.h"

#include "agent/agent.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096, /* the smallest on any processor */
    /* Static TLS lies between a thread's first frame and its descriptor. */
    MAX_ROOT_DEPTH_BYTES = 256 << 10,
};

extern void *__libc_stack_end;

/* The part of the thread's own stack that walks have covered. A fiber's stack may be unmapped at
 * any time, so it is never remembered. */
static THREAD_LOCAL uint64_t own_start, own_end;

static uint64_t page_of(uint64_t address)
{
    return address & ~(uint64_t)(PAGE_BYTES - 1);
}

static UnwindSpan span(uint64_t start, uint64_t end)
{
    return (UnwindSpan){(const uint8_t *)start, end - start, start};
}

UnwindSpan stack_memory_known(uint64_t sp)
{
    if (own_start && sp >= own_start && sp < own_end)
        return span(own_start, own_end);
    return span(page_of(sp), page_of(sp) + PAGE_BYTES);
}

/* The kernel reads the set before it rejects the bad request. No sandbox forbids this call. */
static bool is_readable(uint64_t address)
{
    return address >= PAGE_BYTES &&
           syscall(SYS_rt_sigprocmask, -1, address, NULL, _NSIG / 8) != 0 && errno == EINVAL;
}

bool stack_memory_read(__attribute__((unused)) void *context, uint64_t address, UnwindSpan *stack,
                       uint64_t *word)
{
    if (address % sizeof *word)
        return false;
    bool is_own = own_start && address >= own_start && address < own_end;
    if (!is_own && !is_readable(address))
        return false;
    *stack = stack_memory_known(address);
    memcpy(word, (const void *)address, sizeof *word);
    return true;
}

static bool is_just_below(uint64_t sp, uint64_t top)
{
    return top + PAGE_BYTES - sp < MAX_ROOT_DEPTH_BYTES;
}

void stack_memory_learn(uint64_t sp, const UnwindWalk *walk)
{
    if (walk->end != UNWIND_END_ROOT || walk->crossed_signal || walk->root_sp < sp)
        return;
    uint64_t end = page_of(walk->root_sp - 1) + PAGE_BYTES;
    bool is_own = is_just_below(walk->root_sp, (uintptr_t)__libc_stack_end) ||
                  is_just_below(walk->root_sp, (uintptr_t)pthread_self());
    if (!is_own || (own_end && end != own_end))
        return;
    own_end = end;
    if (!own_start || page_of(sp) < own_start)
        own_start = page_of(sp);
}
