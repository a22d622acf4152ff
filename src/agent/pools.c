/* The blocks of custom allocators. They are sampled as the heap's are (sampler.h), from a countdown
 * that all pools share, and each pool watches its own sampled addresses. So a call that is not
 * sampled never reads its pool's name. */
#include "agent/bequest.h"
#include "agent/instruments.h"
#include "agent/sampler.h"
#include "agent/stack.h"
#include "agent/telling.h"
#include "agent/watch.h"
#include "channel/api.h"
#include "channel/pool_events.h"

#include <pthread.h>

enum {
    KNOWN_NAME_BITS = 8
};

typedef struct {
    _Atomic uint64_t id;     /* 0 in a free slot */
    atomic_bool has_samples; /* perhaps, since its last reset */
    WatchSet sampled;
} Pool;

static Pool pools[CHANNEL_MAX_POOLS];
static atomic_bool has_pools, has_excess;
static WatchFilter filter; /* of all pools */

/* Where some names have been seen. It only spares the look for a pool that is still to be declared,
 * so that one whose blocks are never sampled is listed too. */
static const char *_Atomic known_names[1 << KNOWN_NAME_BITS];

static THREAD_LOCAL uint64_t countdown; /* 0 until it is drawn, and in exact mode */
static THREAD_LOCAL uint64_t bequest_id;

static bool is_exact(void)
{
    return agent_asked_heap == CHANNEL_HEAP_EXACT;
}

static const char *_Atomic *known_name(const char *name)
{
    return &known_names[(uintptr_t)name * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_NAME_BITS)];
}

/* FNV-1a. */
static uint64_t id_of(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; name && i < SONDE_MAX_TEXT_BYTES && name[i]; i++)
        hash = (hash ^ (uint8_t)name[i]) * UINT64_C(0x100000001b3);
    return hash ? hash : 1;
}

/* False if the event was dropped. Without a site it has no stack. */
static bool tell_named(unsigned kind, const char *name, const ChannelPoolAllocate *facts,
                       const void *site)
{
    size_t length = telling_length(name), size_bytes = sizeof *facts + length + 1;
    uint32_t slot;
    Lane *lane =
        telling_acquire(is_exact() ? LANE_TO_TELL : LANE_TO_BEGIN, size_bytes, site, &slot);
    if (!lane)
        return false;
    ChannelPoolAllocate *event = lane_reserve(lane, size_bytes);
    *event = *facts;
    telling_copy(event->name, name, length);
    lane_publish(lane, &event->event, kind, size_bytes, slot);
    lane_release(lane);
    return true;
}

static void tell_ending(unsigned kind, const Pool *pool, const void *block, const void *site)
{
    Lane *lane = lane_acquire(is_exact() ? LANE_TO_TELL : LANE_TO_END);
    if (!lane) {
        lane_count_lost(lost_frees);
        return;
    }
    uint32_t slot =
        lane_has_room_for_large(lane) ? stack_report_here(lane, site) : CHANNEL_NO_STACK;
    ChannelPoolFree *event = lane_reserve(lane, sizeof *event);
    event->address = (uintptr_t)block;
    event->pool = pool->id;
    lane_publish(lane, &event->event, kind, sizeof *event, slot);
    lane_release(lane);
}

/* The pool, or else the free slot where it belongs, or else NULL. */
static Pool *probe(uint64_t id)
{
    for (size_t i = 0; i < CHANNEL_MAX_POOLS; i++) {
        Pool *pool = &pools[(id + i) % CHANNEL_MAX_POOLS];
        uint64_t held = pool->id;
        if (held == id || !held)
            return pool;
    }
    return NULL;
}

static Pool *find(const char *name)
{
    uint64_t id = id_of(name);
    Pool *pool = probe(id);
    return pool && pool->id == id ? pool : NULL;
}

/* NULL if there are too many. */
static Pool *find_or_declare(const char *name)
{
    uint64_t id = id_of(name);
    for (Pool *pool; (pool = probe(id));) {
        uint64_t empty = 0;
        if (pool->id == id)
            return pool;
        if (atomic_compare_exchange_strong(&pool->id, &empty, id)) {
            has_pools = true;
            tell_named(EVENT_POOL_DECLARE, name, &(ChannelPoolAllocate){.pool = id}, NULL);
            return pool;
        }
    }
    if (!has_excess)
        has_excess = tell_named(EVENT_POOL_EXCESS, name, &(ChannelPoolAllocate){.pool = id}, NULL);
    return NULL;
}

static bool count_down(size_t size_bytes)
{
    if (!countdown)
        countdown = sampler_draw(agent_settings.heap_interval_bytes);
    bool is_due = size_bytes >= countdown;
    countdown = is_due ? sampler_draw(agent_settings.heap_interval_bytes) : countdown - size_bytes;
    return is_due;
}

static bool watch(Pool *pool, const void *block)
{
    pool->has_samples = true;
    return watch_set_add(&pool->sampled, filter, block);
}

__attribute__((noinline)) static void allocate_slowly(const char *name, const void *block,
                                                      size_t size_bytes, const void *site)
{
    if (!*known_name(name))
        *known_name(name) = name;
    if (agent_asked_heap == CHANNEL_HEAP_OFF || !link_ensure()) {
        if (!agent_link || agent_link->state != LINK_CONNECTING)
            countdown = UINT64_MAX;
        return;
    }
    Pool *pool = find_or_declare(name);
    if (!pool || !block || !(is_exact() || count_down(size_bytes)) || link_is_paused())
        return;

    ChannelPoolAllocate facts = {
        .address = (uintptr_t)block, .pool = pool->id, .size_bytes = size_bytes};
    if (!(is_exact() || watch(pool, block)) || !tell_named(EVENT_POOL_ALLOCATE, name, &facts, site))
        lane_count_lost(lost_allocations);
}

void sonde_agent_pool_alloc(const char *pool, const void *block, size_t size)
{
    if (likely(size < countdown &&
               atomic_load_explicit(known_name(pool), memory_order_relaxed) == pool))
        countdown -= size;
    else
        allocate_slowly(pool, block, size, __builtin_return_address(0));
}

__attribute__((noinline)) static void free_slowly(const char *name, const void *block,
                                                  const void *site)
{
    Pool *pool = block ? find(name) : NULL;
    if (pool && (is_exact() || watch_set_remove(&pool->sampled, filter, block)))
        tell_ending(EVENT_POOL_FREE, pool, block, site);
}

void sonde_agent_pool_free(const char *pool, const void *block)
{
    if (unlikely(watch_filter_may_have(filter, block) || is_exact()))
        free_slowly(pool, block, __builtin_return_address(0));
}

void sonde_agent_pool_reset(const char *pool)
{
    Pool *found = find(pool);
    if (!found || !(is_exact() || found->has_samples))
        return;
    found->has_samples = false;
    watch_set_clear(&found->sampled, filter);
    tell_ending(EVENT_POOL_RESET, found, NULL, __builtin_return_address(0));
}

static void before_fork(void)
{
    if (has_pools)
        bequest_id = bequest_leave(EVENT_POOLS_BEQUEATHED);
}

static void after_fork_in_child(void)
{
    countdown = 0; /* or every child would sample the same block first */
    bequest_claim(EVENT_POOLS_INHERITED, bequest_id);
}

void pools_start(void)
{
    pthread_atfork(before_fork, NULL, after_fork_in_child);
}
