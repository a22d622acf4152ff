#include "model/gc_sites.h"

#include "base/text.h"
#include "model/gc_allocations.h"
#include "model/wrappers.h"

static const char *const RUNTIME_MODULES[] = {
    "libdruntime", "libphobos2", "libgdruntime", "libgphobos", "libgc.so",
    "libgccpp.so", "libcord.so", "libsonde.so",  NULL,
};

/* For templates, which are compiled into the program, and for a runtime that is linked into it. */
static const char *const RUNTIME_PREFIXES[] = {
    "core.",      "std.",      "rt.",       "object.",    "gc.impl.", "_d_",       "_aa", "_DThn",
    "gc_collect", "gc_qalloc", "gc_extend", "gc_reserve", "GC_",      "sonde_gc_", NULL,
};

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static bool is_runtime(const Module *module, const FrameSymbol *symbol)
{
    return has_any_prefix(text_basename(module->path), RUNTIME_MODULES) ||
           (module->kind != MODULE_SCRIPT && has_any_prefix(symbol->function, RUNTIME_PREFIXES)) ||
           wrappers_is_system(module, symbol) || wrappers_include(module, symbol);
}

Sites *gc_sites_new_finder(const StackTable *table)
{
    return sites_new_outside(table, is_runtime);
}

typedef struct {
    const Recording *recording;
    GcSites sums;
    Interner ids; /* numbers the rows */
} Tally;

static GcSite *row_of(Tally *tally, OriginId origin, int64_t votes)
{
    Sites *sites = tally->sums.sites;
    StackId stack = recording_origin(tally->recording, origin).stack;
    SiteId id = sites_find(sites, stack);
    sites_vote(sites, stack, votes);

    bool added;
    uint32_t index = interner_add(&tally->ids, &id, sizeof id, &added);
    if (added)
        vec_push(&tally->sums.rows, (GcSite){.id = id});
    return &tally->sums.rows.items[index];
}

static int compare_rows(const void *left, const void *right)
{
    const GcSite *a = left, *b = right;
    int order = COMPARE(b->allocated.bytes.value, a->allocated.bytes.value);
    order = order ? order : COMPARE(b->counters.pause_ns, a->counters.pause_ns);
    order = order ? order : COMPARE(b->counters.total_ns, a->counters.total_ns);
    return order ? order : sites_compare(a->site, b->site);
}

static GcSites finish(Tally *tally)
{
    GcSites sums = tally->sums;
    interner_clear(&tally->ids);
    vec_each (row, &sums.rows) {
        row->site = sites_get(sums.sites, row->id);
        gc_counters_add(&sums.sum.counters, row->counters);
        weight_add(&sums.sum.allocated, row->allocated);
    }
    vec_sort(&sums.rows, compare_rows);
    return sums;
}

GcSites gc_sites_triggers(const Selection *selection, const GcFigures *figures, Sites *sites)
{
    Tally tally = {.recording = selection->recording, .sums.sites = sites};
    vec_each (collection, &figures->collections) {
        if (!collection->is_shutdown)
            gc_counters_add(&row_of(&tally, collection->origin, collection->duration_ns)->counters,
                            (GcCounters){.collections = 1, .total_ns = collection->duration_ns});
    }
    vec_each (pause, &figures->pauses) {
        if (!pause->is_shutdown)
            gc_counters_add(&row_of(&tally, pause->origin, pause->duration_ns)->counters,
                            (GcCounters){.pause_ns = pause->duration_ns});
    }
    return finish(&tally);
}

static void add_allocation(void *tally, const GcAllocation *allocation)
{
    weight_add(&row_of(tally, allocation->origin, allocation->weight.bytes.value)->allocated,
               allocation->weight);
}

GcSites gc_sites_allocations(const Selection *selection, const GcFigures *figures, Sites *sites)
{
    Tally tally = {.recording = selection->recording, .sums.sites = sites};
    gc_allocations_visit_collector(selection, figures->collector, add_allocation, &tally);
    return finish(&tally);
}
