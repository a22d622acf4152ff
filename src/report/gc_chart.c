/* A few pauses are listed one by one. Of more, time is cut into equal slots, and each bar is the
 * longest pause of its slot, so that a spike shows however long the recording is. */
#include "report/gc.h"

#include "report/site.h"

enum {
    MOST_ROWS = 16,
    BAR_COLUMNS = 20,
    SITE_COLUMNS = 44,
};

typedef struct {
    int64_t count;
    Estimate sum_ns;
    const GcPause *longest; /* NULL in an empty slot */
} Row;

static int64_t choose_slot_ns(int64_t first_ns, int64_t last_ns)
{
    static const int64_t STEPS[] = {1, 2, 5};
    for (int64_t decade = NS_PER_US;; decade *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
            int64_t slot_ns = decade * STEPS[i];
            if (last_ns / slot_ns - first_ns / slot_ns < MOST_ROWS)
                return slot_ns;
        }
    }
}

/* The bar, and what set the pause off. */
static char *describe(const Recording *recording, Sites *sites, const GcPause *pause,
                      int64_t full_ns)
{
    if (!pause)
        return g_strdup("|");
    double share = (double)pause->duration_ns / (double)full_ns;
    g_autofree char *bar = g_strnfill((gsize)MAX(lround(share * BAR_COLUMNS), 1), '#');
    StackId stack = recording_origin(recording, pause->origin).stack;
    g_autofree char *site = site_text(sites_get(sites, sites_find(sites, stack)));
    g_autofree char *name = print_shorten(pause->is_shutdown ? "(shutdown)" : site, SITE_COLUMNS);
    return g_strdup_printf("|%-*s %s", BAR_COLUMNS, bar, name);
}

static void print_list(const Recording *recording, Sites *sites, const GcFigures *figures,
                       int64_t full_ns, FILE *out)
{
    print_line(out, "Pauses:");
    print_line(out, "%10s %9s  %*s %s", "time", "pause", BAR_COLUMNS, "", "set off by");
    vec_each (pause, &figures->pauses) {
        g_autofree char *text = describe(recording, sites, pause, full_ns);
        print_line(out, "%10s %9s %s", units_time(pause->time_ns).text,
                   units_time(pause->duration_ns).text, text);
    }
}

static void print_slots(const Recording *recording, Sites *sites, const GcFigures *figures,
                        int64_t full_ns, FILE *out)
{
    int64_t first_ns = figures->pauses.items->time_ns;
    int64_t last_ns = vec_last(&figures->pauses)->time_ns;
    int64_t slot_ns = choose_slot_ns(first_ns, last_ns);
    Row rows[MOST_ROWS] = {0};
    vec_each (pause, &figures->pauses) {
        Row *row = &rows[pause->time_ns / slot_ns - first_ns / slot_ns];
        row->count++;
        estimate_add(&row->sum_ns, (Estimate){.value = pause->duration_ns});
        if (!row->longest || pause->duration_ns > row->longest->duration_ns)
            row->longest = pause;
    }

    print_line(out, "Pauses in each %s (--from and --to look closer; --json lists all):",
               units_time(slot_ns).text);
    print_line(out, "%10s %7s %9s %9s  %*s %s", "from", "pauses", "paused", "longest", BAR_COLUMNS,
               "", "the longest was set off by");
    for (int64_t i = 0; i <= last_ns / slot_ns - first_ns / slot_ns; i++) {
        const Row *row = &rows[i];
        g_autofree char *text = describe(recording, sites, row->longest, full_ns);
        print_line(out, "%10s %7s %9s %9s %s", units_time((first_ns / slot_ns + i) * slot_ns).text,
                   units_count(row->count).text,
                   row->longest ? units_time(row->sum_ns.value).text : "",
                   row->longest ? units_time(row->longest->duration_ns).text : "", text);
    }
}

void gc_chart_print(const Selection *selection, const GcFigures *figures, FILE *out)
{
    const Recording *recording = selection->recording;
    g_autoptr(Sites) sites = gc_sites_new_finder(&recording->stacks);
    int64_t full_ns = 1;
    vec_each (pause, &figures->pauses)
        full_ns = MAX(full_ns, pause->duration_ns);
    if (figures->pauses.count <= MOST_ROWS)
        print_list(recording, sites, figures, full_ns, out);
    else
        print_slots(recording, sites, figures, full_ns, out);
}
