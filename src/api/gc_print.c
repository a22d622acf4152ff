/* Prints what the collectors of this process count by themselves, so that it needs no recording. */
#include "channel/druntime.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <sonde.h>

#define UNKNOWN UINT64_MAX

enum {
    NS_PER_MS = 1000000,
    HANDED_COUNT = DRUNTIME_IN_FINALIZER + 1,
};

typedef struct {
    const char *name;
    uint64_t collections;
    uint64_t prep_ms, mark_ms, sweep_ms, total_ms, pause_ms, max_pause_ms;
    uint64_t heap_bytes;
    bool heap_is_peak; /* and not the present size */
} Figures;

/* core.memory.GC.Stats, with room to grow. */
typedef struct {
    size_t used_bytes;
    size_t free_bytes;
    uint64_t others[8];
} DruntimeStats;

static const void *handed[HANDED_COUNT];

void sonde_gc_use_druntime(const void *const *symbols, size_t count)
{
    for (size_t i = 0; i < HANDED_COUNT; i++)
        handed[i] = i < count ? symbols[i] : NULL;
}

static const void *find_druntime(DruntimeSymbol which)
{
    return handed[which] ? handed[which] : dlsym(RTLD_DEFAULT, druntime_symbol_name(which));
}

static uint64_t ms_of(uint64_t ticks)
{
    return ticks / (NS_PER_MS / DRUNTIME_TICK_NS);
}

/* Asking takes the collector's lock, which is an error in a finalizer. */
static uint64_t druntime_heap_bytes(void)
{
    const void *const *instance = find_druntime(DRUNTIME_INSTANCE);
    DruntimeStats (*stats)(void);
    bool (*in_finalizer)(void);
    *(const void **)&stats = find_druntime(DRUNTIME_STATS);
    *(const void **)&in_finalizer = find_druntime(DRUNTIME_IN_FINALIZER);
    if (!instance || !stats || !in_finalizer || (*instance && in_finalizer()))
        return UNKNOWN;
    DruntimeStats now = *instance ? stats() : (DruntimeStats){0};
    return now.used_bytes + now.free_bytes;
}

static bool read_druntime(Figures *figures)
{
    uint64_t values[DRUNTIME_MAX_HEAP + 1];
    for (DruntimeSymbol which = 0; which <= DRUNTIME_MAX_HEAP; which++) {
        const uint64_t *counter = find_druntime(which);
        if (!counter)
            return false;
        values[which] = *counter;
    }
    uint64_t peak_bytes = values[DRUNTIME_MAX_HEAP];
    *figures = (Figures){
        .name = "druntime",
        .collections = values[DRUNTIME_COLLECTIONS],
        .prep_ms = ms_of(values[DRUNTIME_PREP]),
        .mark_ms = ms_of(values[DRUNTIME_MARK]),
        .sweep_ms = ms_of(values[DRUNTIME_SWEEP]),
        .total_ms = ms_of(values[DRUNTIME_PREP] + values[DRUNTIME_MARK] + values[DRUNTIME_SWEEP]),
        .pause_ms = ms_of(values[DRUNTIME_PAUSE]),
        .max_pause_ms = ms_of(values[DRUNTIME_MAX_PAUSE]),
        .heap_bytes = peak_bytes ? peak_bytes : druntime_heap_bytes(),
        .heap_is_peak = peak_bytes != 0,
    };
    return true;
}

/* None of Boehm's getters that we use takes its lock. */
static uint64_t ask_boehm(const char *name)
{
    unsigned long (*getter)(void);
    *(void **)&getter = dlsym(RTLD_DEFAULT, name);
    return getter ? getter() : UNKNOWN;
}

/* Its clock stays at 0 unless the program has called GC_start_performance_measurement. */
static bool read_boehm(Figures *figures)
{
    uint64_t total_ms = ask_boehm("GC_get_full_gc_total_time");
    *figures = (Figures){
        .name = "boehm",
        .collections = ask_boehm("GC_get_gc_no"),
        .prep_ms = UNKNOWN,
        .mark_ms = UNKNOWN,
        .sweep_ms = UNKNOWN,
        .total_ms = total_ms ? total_ms : UNKNOWN,
        .pause_ms = UNKNOWN,
        .max_pause_ms = UNKNOWN,
        .heap_bytes = ask_boehm("GC_get_heap_size"),
    };
    return figures->collections != UNKNOWN;
}

static void print_line(FILE *out, const char *title, uint64_t value, const char *unit)
{
    if (value != UNKNOWN)
        fprintf(out, "\t%s:  %" PRIu64 "%s\n", title, value, unit);
}

static void print_field(FILE *out, uint64_t value, const char *after)
{
    if (value == UNKNOWN)
        fprintf(out, "%5s%s", "?", after);
    else
        fprintf(out, "%5" PRIu64 "%s", value, after);
}

static void print_figures(FILE *out, const Figures *figures)
{
    static const char MS[] = " milliseconds";
    uint64_t heap_mb = figures->heap_bytes == UNKNOWN ? UNKNOWN : figures->heap_bytes >> 20;
    flockfile(out);
    fprintf(out, "%s:\n", figures->name);
    print_line(out, "Number of collections", figures->collections, "");
    print_line(out, "Total GC prep time", figures->prep_ms, MS);
    print_line(out, "Total mark time", figures->mark_ms, MS);
    print_line(out, "Total sweep time", figures->sweep_ms, MS);
    print_line(out, "Max Pause Time", figures->max_pause_ms, MS);
    print_line(out, "Grand total GC time", figures->total_ms, MS);
    print_line(out, figures->heap_is_peak ? "Peak heap" : "Heap now", heap_mb, " MB");
    fputs("GC summary:", out);
    print_field(out, heap_mb, " MB,");
    print_field(out, figures->collections, " GC");
    print_field(out, figures->total_ms, " ms, Pauses");
    print_field(out, figures->pause_ms, " ms <");
    print_field(out, figures->max_pause_ms, " ms\n");
    funlockfile(out);
}

int sonde_gc_print(FILE *out)
{
    int kept_errno = errno;
    Figures found[2];
    int count = read_druntime(&found[0]);
    count += read_boehm(&found[count]);
    dlerror(); /* a name that we missed is no error of the program's */
    for (int i = 0; out && i < count; i++)
        print_figures(out, &found[i]);
    if (out)
        fflush(out);
    errno = kept_errno;
    return count;
}
