/* The shapes that every allocation hook takes, and the slow paths that write the heap's log.
 *
 * The macros are for the body of a hook. Each evaluates `call`, which passes the hook's arguments
 * to the next allocator, exactly once, and leaves errno as that left it. */
#pragma once

#include "agent/sampler.h"
#include "agent/watch.h"

/* Carries a slow call from its beginning to its end. It fits in two registers. */
typedef struct {
    uint64_t countdown;
    uint64_t is_nested : 1;
    uint64_t is_sampled : 1;
    uint64_t old_was_live : 1;
} HeapTicket;

/* `site` is the hook's return address. */
HeapTicket heap_begin_allocate(size_t size_bytes);
void heap_end_allocate(HeapTicket ticket, void *block, size_t size_bytes, const void *site);

/* The old block is given up before the allocator can hand its address to another thread, and
 * taken back if the call fails. */
HeapTicket heap_begin_resize(void *old, size_t size_bytes, const void *site);
void heap_end_resize(HeapTicket ticket, void *old, bool succeeded, void *block, size_t size_bytes,
                     const void *site);

/* False if the block is not the allocator's to free. */
bool heap_begin_free(void *block, const void *site);
void heap_end_free(void);

/* Marks the moment of a fork in the log. Returns its id, or 0. */
uint64_t heap_report_fork(void);

#define HEAP_SITE __builtin_return_address(0)

/* `call` gives the new block, or NULL. */
#define HEAP_ALLOCATE(size_bytes, call)                                  \
    ({                                                                   \
        void *new_block;                                                 \
        uint64_t left;                                                   \
        if (likely(sampler_enter_fast(size_bytes, &left))) {             \
            new_block = (call);                                          \
            sampler_leave_fast(left);                                    \
        } else {                                                         \
            HeapTicket ticket = heap_begin_allocate(size_bytes);         \
            new_block = (call);                                          \
            heap_end_allocate(ticket, new_block, size_bytes, HEAP_SITE); \
        }                                                                \
        new_block;                                                       \
    })

/* As above. NULL is a failure, unless `null_is_success`. */
#define HEAP_RESIZE(old, size_bytes, null_is_success, call)                                     \
    ({                                                                                          \
        void *new_block;                                                                        \
        uint64_t left;                                                                          \
        if (likely(!watch_may_have(old) && sampler_enter_fast(size_bytes, &left))) {            \
            new_block = (call);                                                                 \
            sampler_leave_fast(left);                                                           \
        } else {                                                                                \
            HeapTicket ticket = heap_begin_resize(old, size_bytes, HEAP_SITE);                  \
            new_block = (call);                                                                 \
            heap_end_resize(ticket, old, new_block || (null_is_success), new_block, size_bytes, \
                            HEAP_SITE);                                                         \
        }                                                                                       \
        new_block;                                                                              \
    })

/* Defines a whole hook that frees its parameter `block` through next.MEMBER. The slow path is a
 * function of its own, so that the fast one is a load and a jump, with no frame. */
#define HEAP_FREE_HOOK(symbol, member, parameters, arguments)         \
    __attribute__((noinline)) static void watched_##member parameters \
    {                                                                 \
        if (heap_begin_free(block, HEAP_SITE)) {                      \
            next.member arguments;                                    \
            heap_end_free();                                          \
        }                                                             \
    }                                                                 \
    HOOK void symbol parameters                                       \
    {                                                                 \
        if (unlikely(watch_may_have(block)))                          \
            watched_##member arguments;                               \
        else                                                          \
            next.member arguments;                                    \
    }
