/* druntime times its own collections, so we only read its counters before and after each. Nothing
 * is written while the world is stopped, and the figures are the runtime's to the last digit.
 *
 * No hook has anything to undo that matters, so D's exceptions may pass through them. */
#include "agent/druntime.h"

#include "agent/collector.h"
#include "agent/druntime_file.h"
#include "channel/stamp.h"

#include <stdatomic.h>

enum {
    MAX_POOLS = 4096, /* the runtime soon makes them 64 MiB each */
    PAGE_SHIFT = 12,
};

typedef struct {
    void *base;
    size_t size;
    uint32_t attributes;
} BlkInfo;

static struct {
    /* Compilers differ in the order of a D function's arguments, and we just pass them on. */
    size_t (*collect)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    void (*terminate)(void);
    void *(*malloc)(size_t, uint32_t, const void *);
    void *(*calloc)(size_t, uint32_t, const void *);
    BlkInfo (*qalloc)(size_t, uint32_t, const void *);
    void *(*realloc)(void *, size_t, uint32_t, const void *);
    size_t (*extend)(void *, size_t, size_t, const void *);
    size_t (*size_of)(void *);
} real;

static Linked runtime;
static DruntimeSymbols symbols;
static bool has_read_executable, is_only_counted;
static atomic_bool is_terminating;

/* They change under the collector's lock. A page's number does not look like a pointer. */
static struct {
    _Atomic uint64_t page;
    uint64_t size_bytes;
} pools[MAX_POOLS];
static _Atomic uint32_t pool_count;
static uint64_t heap_bytes;

#define SITE __builtin_return_address(0)
#define VARIABLE(Type, symbol) (*(const volatile Type *)symbols.address[symbol])

static ChannelGcCounters read_counters(void)
{
    ChannelGcCounters counters = {.collector = COLLECTOR_DRUNTIME};
    for (int i = 0; i < DRUNTIME_COUNTER_COUNT; i++)
        counters.values[i] = VARIABLE(uint64_t, i);
    return counters;
}

static size_t hook_collect(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d)
{
    /* The last collection of the forking collector calls itself. */
    static uint64_t calls;
    uint64_t call = ++calls;
    ChannelGcCounters cycle = read_counters();
    uint64_t began_ns = stamp_clock_ns(CLOCK_MONOTONIC);
    collector_stops_world = true;
    size_t freed_pages = real.collect(a, b, c, d);
    collector_stops_world = false;
    if (call != calls)
        return freed_pages;

    ChannelGcCounters totals = read_counters();
    for (int i = 0; i < DRUNTIME_COUNTER_COUNT; i++)
        cycle.values[i] = totals.values[i] - cycle.values[i];
    cycle.is_shutdown = is_terminating;
    cycle.age_ns = stamp_clock_ns(CLOCK_MONOTONIC) - began_ns;
    if (cycle.values[DRUNTIME_COLLECTIONS] || cycle.values[DRUNTIME_PAUSE]) {
        collector_report_cycle(&cycle, SITE);
        collector_report_counters(&totals);
    }
    return freed_pages;
}

static void hook_terminate(void)
{
    is_terminating = true;
    real.terminate();
    is_terminating = false;
}

/* The first allocation starts the collector and then calls the same function again. */
static bool is_started(void)
{
    return VARIABLE(uintptr_t, DRUNTIME_INSTANCE) != 0;
}

// clang-format off
#define ALLOCATION_HOOK(Type, member, base) \
    static Type hook_##member(size_t size, uint32_t attributes, const void *type) \
    { \
        bool counts = is_started(); \
        Type block = real.member(size, attributes, type); \
        if (counts && (base)) \
            collector_allocate(COLLECTOR_DRUNTIME, size, SITE); \
        return block; \
    }
ALLOCATION_HOOK(void *, malloc, block)
ALLOCATION_HOOK(void *, calloc, block)
ALLOCATION_HOOK(BlkInfo, qalloc, block.base)
// clang-format on

static void *hook_realloc(void *old, size_t size, uint32_t attributes, const void *type)
{
    bool counts = is_started();
    void *block = real.realloc(old, size, attributes, type);
    if (counts && block)
        collector_allocate(COLLECTOR_DRUNTIME, size, SITE);
    return block;
}

/* A large array grows in place, by whole pages. */
static size_t hook_extend(void *block, size_t least, size_t most, const void *type)
{
    size_t old_size = real.size_of(block);
    size_t size = real.extend(block, least, most, type);
    if (old_size && size > old_size)
        collector_allocate(COLLECTOR_DRUNTIME, size - old_size, SITE);
    return size;
}

static Redirection collection_hooks[] = {
    REDIRECTION(DRUNTIME_GC "3Gcx11fullcollectMFNbbbbZm", hook_collect, real.collect),
    REDIRECTION("gc_term", hook_terminate, real.terminate),
};

static Redirection allocation_hooks[] = {
    REDIRECTION("gc_qalloc", hook_qalloc, real.qalloc),
    REDIRECTION("gc_malloc", hook_malloc, real.malloc),
    REDIRECTION("gc_calloc", hook_calloc, real.calloc),
    REDIRECTION("gc_realloc", hook_realloc, real.realloc),
    REDIRECTION("gc_extend", hook_extend, real.extend),
};

static bool exports_runtime(const Linked *module)
{
    return linkage_symbol(module->map, DRUNTIME_SIGNATURE) &&
           linkage_symbol(module->map, "rt_init");
}

bool druntime_is_new(const Linked *module, bool is_mapping)
{
    bool may_hide_one = is_mapping && !module->map->l_prev && !has_read_executable;
    if (!may_hide_one && !exports_runtime(module))
        return false;
    return !linkage_is_loaded(&runtime) || !linkage_holds(&collection_hooks[0]);
}

/* An executable that refers to a variable may have been given the only copy that is in use. */
static void find_exported(const struct link_map *map, DruntimeSymbols *found)
{
    found->has_runtime = true;
    for (DruntimeSymbol which = 0; which < DRUNTIME_SYMBOL_COUNT; which++) {
        const char *name = druntime_symbol_name(which);
        const struct link_map *owner = linkage_symbol(_r_debug.r_map, name) ? _r_debug.r_map : map;
        const ElfW(Sym) *symbol = linkage_symbol(owner, name);
        if (symbol)
            druntime_take_symbol(found, which, symbol, owner->l_addr);
    }
}

/* A runtime that calls its own functions directly has no slots, and is left as it is. */
static void hook(ChannelCollector *description)
{
    linkage_redirect(&runtime, collection_hooks, sizeof collection_hooks / sizeof(Redirection));
    if (collection_hooks[0].own_slot)
        description->access = GC_ACCESS_CYCLES;

    *(void **)&real.size_of = linkage_address(runtime.map, "gc_sizeOf");
    if (agent_settings.heap == CHANNEL_HEAP_OFF || !collection_hooks[1].own_slot || !real.size_of ||
        !symbols.address[DRUNTIME_INSTANCE])
        return;
    linkage_redirect(&runtime, allocation_hooks, sizeof allocation_hooks / sizeof(Redirection));
    description->sees_allocations = allocation_hooks[0].own_slot != NULL;
    description->code = (uintptr_t)real.size_of;
}

void druntime_adopt(const Linked *module)
{
    ChannelCollector description = {.name = "druntime", .access = GC_ACCESS_UNKNOWN};
    DruntimeSymbols found = {0};
    bool is_exported = exports_runtime(module);
    if (is_exported) {
        find_exported(module->map, &found);
        const char *slash = strrchr(module->map->l_name, '/');
        const char *file = slash ? slash + 1 : module->map->l_name;
        memcpy(description.version, file, strnlen(file, sizeof description.version - 1));
    } else {
        has_read_executable = true;
        if (druntime_file_scan(module->map->l_addr, &found) == DRUNTIME_FILE_STRIPPED)
            description.access = GC_ACCESS_STRIPPED;
        else if (!found.has_runtime)
            return;
    }

    runtime = *module;
    symbols = found;
    pool_count = 0;
    heap_bytes = 0;
    collection_hooks[0].own_slot = NULL;
    if (druntime_has_counters(&found)) {
        description.access = GC_ACCESS_COUNTERS;
        memcpy(description.counters, found.address, sizeof description.counters);
        if (is_exported)
            hook(&description);
    }
    is_only_counted = description.access == GC_ACCESS_COUNTERS;
    collector_describe(COLLECTOR_DRUNTIME, &description);
}

/* The recorder reads the counters of such a runtime from outside, but cannot catch the last. */
__attribute__((destructor)) static void on_exit_of_process(void)
{
    if (is_only_counted && linkage_is_loaded(&runtime)) {
        ChannelGcCounters totals = read_counters();
        collector_report_counters(&totals);
    }
}

bool druntime_maps_from(const void *site)
{
    return (uintptr_t)site - symbols.address[DRUNTIME_MAP] < symbols.map_bytes &&
           linkage_is_loaded(&runtime);
}

/* The heap is its pools. What it maps while the world is stopped is room to mark in. */
void druntime_notice_map(const void *start, size_t size_bytes)
{
    if (!symbols.address[DRUNTIME_SUSPEND_DEPTH] || VARIABLE(uint32_t, DRUNTIME_SUSPEND_DEPTH))
        return;
    uint32_t index = 0;
    while (index < pool_count && pools[index].page)
        index++;
    if (index < MAX_POOLS) {
        pools[index].size_bytes = size_bytes;
        pools[index].page = (uintptr_t)start >> PAGE_SHIFT;
        pool_count += index == pool_count;
    }
    heap_bytes += size_bytes;
    collector_report_heap(COLLECTOR_DRUNTIME, heap_bytes);
}

void druntime_notice_unmap(const void *start)
{
    uint64_t page = (uintptr_t)start >> PAGE_SHIFT;
    for (uint32_t index = 0; page && index < pool_count; index++) {
        if (pools[index].page == page) {
            pools[index].page = 0;
            heap_bytes -= pools[index].size_bytes;
            collector_report_heap(COLLECTOR_DRUNTIME, heap_bytes);
        }
    }
}
