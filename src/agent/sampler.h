/* Decides which allocations are sampled, and keeps one that is made of others from counting twice.
 *
 * Each allocated byte is chosen with the same small probability, so the gaps between chosen bytes
 * are exponential with mean `interval`, and a block is sampled with probability
 * 1 - exp(-size / interval) whatever came before it. Readers divide by that. Because the process
 * has no memory, a countdown may be thrown away and drawn afresh at any time without bias.
 *
 * A thread's countdown is zero while it is inside the allocator. A nested call therefore takes the
 * slow path, which lets it pass uncounted. Everything here is signal-safe. */
#pragma once

#include "agent/agent.h"

typedef struct {
    uint64_t countdown; /* a block of at least this size is sampled */
    uint64_t random;
    bool is_armed;  /* the countdown is running, so zero means "inside" */
    bool is_paused; /* inside a slow path */
} Sampler;

extern THREAD_LOCAL Sampler sampler;

/* The fast path. If this succeeds, call the allocator and then sampler_leave_fast(left). */
static inline bool sampler_enter_fast(size_t size_bytes, uint64_t *left)
{
    uint64_t countdown = sampler.countdown;
    if (unlikely(size_bytes >= countdown))
        return false;
    *left = countdown - size_bytes;
    sampler.countdown = 0;
    return true;
}

static inline void sampler_leave_fast(uint64_t left)
{
    sampler.countdown = left;
}

/* The same in one step, for an allocator that makes no nested calls. */
static inline bool sampler_pass(size_t size_bytes)
{
    uint64_t countdown = sampler.countdown;
    if (unlikely(size_bytes >= countdown))
        return false;
    sampler.countdown = countdown - size_bytes;
    return true;
}

typedef struct {
    uint64_t countdown;
    bool is_nested; /* the thread was inside the allocator or the agent already */
} SamplerPause;

static inline bool sampler_is_inside(void)
{
    return sampler.is_paused || (sampler.is_armed && !sampler.countdown);
}

/* Nothing that this thread allocates is counted until the matching sampler_resume(). */
static inline SamplerPause sampler_pause(void)
{
    SamplerPause pause = {sampler.countdown, sampler_is_inside()};
    if (!pause.is_nested) {
        sampler.is_paused = true;
        sampler.countdown = 0;
    }
    return pause;
}

static inline void sampler_resume(SamplerPause pause)
{
    if (!pause.is_nested) {
        sampler.countdown = pause.countdown;
        sampler.is_paused = false;
    }
}

/* Counts a block against the countdown of a pause that is not nested. True if it is sampled. */
bool sampler_count(SamplerPause *pause, size_t size_bytes, uint64_t interval_bytes);

/* A fresh countdown, never 0, for blocks that are sampled apart from malloc's. */
uint64_t sampler_draw(uint64_t interval_bytes);

/* Makes a pause that is not nested resume with a countdown that does not run out. */
void sampler_retire(SamplerPause *pause);

/* Puts the thread back as it was born: outside the allocator, with no countdown and no seed. */
void sampler_forget(void);
