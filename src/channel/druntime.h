/* The symbols of D's runtime that the agent, the recorder and libsonde.so read.
 *
 * A mangled name spells out its type, so a runtime that has these has the layout that we expect. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <string.h>

#define DRUNTIME_GC "_D4core8internal2gc4impl12conservativeQw"

enum {
    DRUNTIME_TICK_NS = 100 /* the unit of a core.time.Duration */
};

/* bindings/d/sonde.d hands over those up to DRUNTIME_IN_FINALIZER, in this order. */
typedef enum {
    DRUNTIME_COLLECTIONS,
    DRUNTIME_PREP,
    DRUNTIME_MARK,
    DRUNTIME_SWEEP,
    DRUNTIME_PAUSE,
    DRUNTIME_MAX_PAUSE,
    DRUNTIME_COUNTER_COUNT, /* each of those has 64 bits, and only grows */

    DRUNTIME_MAX_HEAP = DRUNTIME_COUNTER_COUNT, /* kept only under gcopt's profile:1 */
    DRUNTIME_INSTANCE,                          /* NULL unless the collector is in use */
    DRUNTIME_STATS,
    DRUNTIME_IN_FINALIZER,
    DRUNTIME_SUSPEND_DEPTH, /* 32 bits; not 0 while the world is stopped */
    DRUNTIME_MAP,           /* the function that maps all of the collector's memory */
    DRUNTIME_SYMBOL_COUNT,
} DruntimeSymbol;

static inline const char *druntime_symbol_name(DruntimeSymbol symbol)
{
    static const char *const NAMES[] = {
        [DRUNTIME_COLLECTIONS] = (DRUNTIME_GC "14numCollectionsm"),
        [DRUNTIME_PREP] = (DRUNTIME_GC "8prepTimeSQBw4time8Duration"),
        [DRUNTIME_MARK] = (DRUNTIME_GC "8markTimeSQBw4time8Duration"),
        [DRUNTIME_SWEEP] = (DRUNTIME_GC "9sweepTimeSQBx4time8Duration"),
        [DRUNTIME_PAUSE] = (DRUNTIME_GC "9pauseTimeSQBx4time8Duration"),
        [DRUNTIME_MAX_PAUSE] = (DRUNTIME_GC "12maxPauseTimeSQCb4time8Duration"),
        [DRUNTIME_MAX_HEAP] = (DRUNTIME_GC "13maxPoolMemorym"),
        [DRUNTIME_INSTANCE] = (DRUNTIME_GC "3Gcx8instancePSQCbQBzQBtQBtQBrQCcQBh"),
        [DRUNTIME_STATS] = "gc_stats",
        [DRUNTIME_IN_FINALIZER] = "gc_inFinalizer",
        [DRUNTIME_SUSPEND_DEPTH] = "_D4core6thread10threadbase12suspendDepthk",
        [DRUNTIME_MAP] = "_D4core8internal2gc2os10os_mem_mapFNbNimbZPv",
    };
    return NAMES[symbol];
}

/* Every version of the runtime defines this. */
#define DRUNTIME_SIGNATURE "gc_qalloc"

/* D's compilers list a file's modules in a section that survives stripping. */
static inline bool druntime_is_module_list(const char *section_name)
{
    return !strcmp(section_name, "minfo") || !strcmp(section_name, "__minfo");
}

/* Zero it first. What is not found stays 0. */
typedef struct {
    bool has_runtime;
    uint64_t address[DRUNTIME_SYMBOL_COUNT];
    uint64_t map_bytes; /* the size of DRUNTIME_MAP */
} DruntimeSymbols;

static inline bool druntime_has_counters(const DruntimeSymbols *found)
{
    for (int i = 0; i < DRUNTIME_COUNTER_COUNT; i++) {
        if (!found->address[i])
            return false;
    }
    return true;
}

static inline void druntime_take_symbol(DruntimeSymbols *found, DruntimeSymbol which,
                                        const Elf64_Sym *symbol, uint64_t bias)
{
    found->address[which] = bias + symbol->st_value;
    if (which == DRUNTIME_MAP)
        found->map_bytes = symbol->st_size;
}

/* Goes through a symbol table. The last byte of `names` must be a NUL. */
static inline void druntime_scan(const Elf64_Sym *symbols, size_t count, const char *names,
                                 size_t names_bytes, uint64_t bias, DruntimeSymbols *found)
{
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
        if (symbol->st_shndx == SHN_UNDEF || symbol->st_name >= names_bytes)
            continue;
        const char *name = names + symbol->st_name;
        if (strncmp(name, "_D4core", strlen("_D4core")) != 0 && strncmp(name, "gc_", 3) != 0)
            continue;
        found->has_runtime |= !strcmp(name, DRUNTIME_SIGNATURE);
        for (DruntimeSymbol which = 0; which < DRUNTIME_SYMBOL_COUNT; which++) {
            if (!strcmp(name, druntime_symbol_name(which)))
                druntime_take_symbol(found, which, symbol, bias);
        }
    }
}
