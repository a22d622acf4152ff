/* libgc tells one callback of each step of a collection. We take that place, and pass each step on
 * to the callback that the program believes to be there.
 *
 * The callback runs under the collector's lock, which its setter and getter take. The getters of
 * the count and of the heap's size do not. We keep no address of any object. */
#include "agent/boehm.h"

#include "agent/collector.h"
#include "agent/modules.h"

#include <stdatomic.h>
#include <stdio.h>

/* gc.h's GC_EventType. */
typedef enum {
    STEP_START,
    STEP_MARK_START,
    STEP_MARK_END,
    STEP_RECLAIM_START,
    STEP_RECLAIM_END,
    STEP_END,
    STEP_PRE_STOP_WORLD,
    STEP_POST_STOP_WORLD,
    STEP_PRE_START_WORLD,
    STEP_POST_START_WORLD,
} Step;

typedef void (*Callback)(Step step);

/* X(name, size): the functions that allocate, and the size in terms of their first arguments. */
// clang-format off
#define ALLOCATORS(X) \
    X(GC_malloc, a) X(GC_malloc_atomic, a) X(GC_malloc_kind, a) X(GC_generic_malloc, a) \
    X(GC_malloc_uncollectable, a) X(GC_malloc_atomic_uncollectable, a) \
    X(GC_malloc_ignore_off_page, a) X(GC_malloc_atomic_ignore_off_page, a) \
    X(GC_malloc_explicitly_typed, a) X(GC_malloc_explicitly_typed_ignore_off_page, a) \
    X(GC_calloc_explicitly_typed, a * b) X(GC_gcj_malloc, a) X(GC_finalized_malloc, a) \
    X(GC_realloc, b) X(GC_memalign, b) \
    X(GC_debug_malloc, a) X(GC_debug_malloc_atomic, a) X(GC_debug_malloc_uncollectable, a) \
    X(GC_debug_realloc, b)

/* None has more than four arguments, and all of those are words. */
#define DECLARE(name, size) void *(*name)(size_t, size_t, size_t, size_t);
// clang-format on

static struct {
    void (*set_callback)(Callback);
    Callback (*get_callback)(void);
    size_t (*heap_size)(void);
    unsigned long (*collections)(void);
    ALLOCATORS(DECLARE)
} real;

static Linked runtime;
static bool is_hooked;
static _Atomic(Callback) program_callback;
static _Atomic uint64_t reported_count, reported_heap_bytes;

/* The collector's lock guards these. An incremental collection has no STEP_START or STEP_END. */
static atomic_bool is_collecting;
static bool is_incremental, is_passing_on;

static THREAD_LOCAL bool is_allocating;

static void report_heap(void)
{
    uint64_t size_bytes = real.heap_size();
    if (unlikely(size_bytes != reported_heap_bytes)) {
        reported_heap_bytes = size_bytes;
        collector_report_heap(COLLECTOR_BOEHM, size_bytes);
    }
}

static void report_count(void)
{
    uint64_t count = real.collections();
    reported_count = count;
    collector_report_count(COLLECTOR_BOEHM, count);
}

static void begin_collection(bool incremental, const void *site)
{
    is_collecting = true;
    is_incremental = incremental;
    report_heap();
    collector_begin(COLLECTOR_BOEHM, SONDE_GC_COLLECTION, site);
}

static void end_collection(void)
{
    report_heap();
    collector_end(COLLECTOR_BOEHM, SONDE_GC_COLLECTION);
    report_count();
    is_collecting = false;
}

static void take_step(Step step, const void *site)
{
    switch (step) {
    case STEP_START:
        begin_collection(false, site);
        break;
    case STEP_PRE_STOP_WORLD:
    case STEP_MARK_START:
        if (!is_collecting)
            begin_collection(true, site);
        collector_begin(COLLECTOR_BOEHM, step == STEP_MARK_START ? SONDE_GC_MARK : SONDE_GC_PAUSE,
                        NULL);
        break;
    case STEP_MARK_END:
        collector_end(COLLECTOR_BOEHM, SONDE_GC_MARK);
        break;
    case STEP_POST_START_WORLD:
        collector_end(COLLECTOR_BOEHM, SONDE_GC_MARK); /* in case that it was given up */
        collector_end(COLLECTOR_BOEHM, SONDE_GC_PAUSE);
        is_collecting = real.collections() != reported_count;
        break;
    case STEP_RECLAIM_START:
        collector_begin(COLLECTOR_BOEHM, SONDE_GC_SWEEP, NULL);
        break;
    case STEP_RECLAIM_END:
        collector_end(COLLECTOR_BOEHM, SONDE_GC_SWEEP);
        if (is_incremental)
            end_collection();
        break;
    case STEP_END:
        end_collection();
        break;
    default:
        break;
    }
}

/* A program that got this function from the real getter may call it from its own callback. */
static void on_step(Step step)
{
    if (is_passing_on)
        return;
    /* The collector's own clock runs between these two steps, and so should ours. */
    if (step != STEP_START)
        take_step(step, __builtin_return_address(0));
    Callback callback = program_callback;
    if (callback) {
        is_passing_on = true;
        callback(step);
        is_passing_on = false;
    }
    if (step == STEP_START)
        take_step(step, __builtin_return_address(0));
}

static void take_callback(void)
{
    Callback present = real.get_callback();
    if (present != on_step) {
        program_callback = present;
        real.set_callback(on_step);
    }
    report_count();
}

static void hook_set_callback(Callback callback)
{
    program_callback = callback;
}

static Callback hook_get_callback(void)
{
    return program_callback;
}

/* The collector's functions call each other, directly or as their last act. A finalizer that they
 * run is the program's code again. */
static bool is_nested(const void *site)
{
    return is_allocating && (linkage_contains(&runtime, site) || modules_is_agent((uintptr_t)site));
}

static inline void *allocate(void *(*function)(size_t, size_t, size_t, size_t), size_t a, size_t b,
                             size_t c, size_t d, size_t size_bytes, const void *site)
{
    if (is_nested(site))
        return function(a, b, c, d);
    bool was_allocating = is_allocating;
    is_allocating = true;
    void *block = function(a, b, c, d);
    is_allocating = was_allocating;
    if (block)
        collector_allocate(COLLECTOR_BOEHM, size_bytes, site);

    /* A collection that we missed: code that was not redirected has called the real setter. */
    if (unlikely(real.collections() != reported_count) && !is_collecting)
        take_callback();
    report_heap();
    return block;
}

// clang-format off
#define DEFINE(name, size) \
    static void *hook_##name(size_t a, size_t b, size_t c, size_t d) \
    { \
        return allocate(real.name, a, b, c, d, size, __builtin_return_address(0)); \
    }
ALLOCATORS(DEFINE)

#define LIST(name, size) REDIRECTION(#name, hook_##name, real.name),
static Redirection hooks[] = {
    REDIRECTION("GC_set_on_collection_event", hook_set_callback, real.set_callback),
    REDIRECTION("GC_get_on_collection_event", hook_get_callback, real.get_callback),
    ALLOCATORS(LIST)
};
// clang-format on

enum {
    HOOK_COUNT = sizeof hooks / sizeof *hooks
};

static bool is_adopted(void)
{
    bool holds = linkage_is_loaded(&runtime);
    for (size_t i = 0; holds && i < HOOK_COUNT; i++)
        holds = linkage_holds(&hooks[i]);
    return holds;
}

/* A collector that maps memory holds its lock, unless it is starting and has no heap yet. */
bool boehm_is_new(const Linked *module, bool is_mapping)
{
    size_t (*heap_size)(void);
    *(void **)&heap_size = linkage_address(module->map, "GC_get_heap_size");
    return heap_size && linkage_symbol(module->map, "GC_gcollect") &&
           linkage_symbol(module->map, "GC_malloc_atomic") && !(is_mapping && heap_size()) &&
           !is_adopted();
}

void boehm_adopt(const Linked *module)
{
    ChannelCollector description = {.name = "boehm", .access = GC_ACCESS_UNKNOWN};
    unsigned (*get_version)(void);
    *(void **)&get_version = linkage_address(module->map, "GC_get_version");
    unsigned version = get_version ? get_version() : 0;
    if (version)
        snprintf(description.version, sizeof description.version, "%u.%u.%u", version >> 16,
                 version >> 8 & 0xff, version & 0xff);

    runtime = *module;
    for (size_t i = 0; i < HOOK_COUNT; i++)
        hooks[i].own_slot = NULL;
    *(void **)&real.heap_size = linkage_address(module->map, "GC_get_heap_size");
    *(void **)&real.collections = linkage_address(module->map, "GC_get_gc_no");
    is_hooked = version >> 16 >= 7 && version >> 16 <= 8 && real.collections &&
                linkage_symbol(module->map, hooks[0].name) &&
                linkage_symbol(module->map, hooks[1].name);
    if (is_hooked) {
        description.access = GC_ACCESS_SPANS;
        description.sees_allocations = module->map->l_prev != NULL;
        description.code = module->map->l_prev ? (uintptr_t)real.collections : 0;
    }
    collector_describe(COLLECTOR_BOEHM, &description);
    if (is_hooked) {
        program_callback = NULL;
        is_collecting = false;
        is_passing_on = false;
        linkage_redirect(&runtime, hooks, HOOK_COUNT);
        take_callback();
        report_heap();
    }
}

/* The heap can grow without an allocation or a collection. */
__attribute__((destructor)) static void on_exit_of_process(void)
{
    if (!is_hooked || !is_adopted())
        return;
    report_heap();
    if (real.collections() != reported_count)
        report_count();
}

/* In the executable, nothing tells the collector's code from the program's. */
bool boehm_maps_from(const void *site)
{
    return linkage_contains(&runtime, site) && is_adopted() && runtime.map->l_prev;
}
