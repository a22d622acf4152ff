/* What each site allocates and for how long, followed by the allocation log. */
#include "report/report.h"

#include "model/label_shares.h"
#include "model/site_totals.h"
#include "report/allocation_log.h"
#include "report/print.h"
#include "report/site.h"

enum {
    SCREENFUL_OF_SITES = 10,
    SCREENFUL_OF_ENTRIES = 20,
};

typedef struct {
    Sites *sites;
    SiteTotals totals;
    size_t shown;
    Weight sum;
    size_t block_count;
    int64_t short_lived_ns;
    AllocationLog log;
    Notes notes;
} Allocs;

typedef struct {
    const int64_t *counts;
    unsigned class_count;
    int64_t base;
    const char *unit;
    UnitFormat format;
} Histogram;

static Histogram sizes_of(const SiteTotal *total)
{
    return (Histogram){total->sizes, SIZE_CLASS_COUNT, 2, "bytes", units_size};
}

static Histogram lifetimes_of(const SiteTotal *total)
{
    return (Histogram){total->lifetimes, LIFETIME_CLASS_COUNT, 10, "ns", units_time};
}

static void put_histogram(json_t *site, const char *key, Histogram histogram)
{
    g_autofree char *from = g_strconcat("from_", histogram.unit, NULL);
    g_autofree char *below = g_strconcat("below_", histogram.unit, NULL);
    g_autofree char *to = g_strconcat("to_", histogram.unit, NULL);
    json_t *classes = json_put_array(site, key);
    for (unsigned i = 0; i < histogram.class_count; i++) {
        if (!histogram.counts[i])
            continue;
        json_t *class = json_push_object(classes);
        json_put_integer(class, from, site_totals_class_start(histogram.base, i));
        json_put_integer(class, to, site_totals_class_start(histogram.base, i + 1));
        json_put_integer(class, below, site_totals_class_start(histogram.base, i + 1));
        json_put_integer(class, "count", histogram.counts[i]);
    }
}

static double short_lived_percent(const SiteTotal *total)
{
    return print_percent(total->short_lived_objects, total->all.objects.value);
}

/* Under the names that other reports use, too. */
static void put_allocated(json_t *json, Weight weight)
{
    json_put_estimate(json, "count", weight.objects);
    json_put_estimate(json, "bytes", weight.bytes);
    json_put_estimate(json, "allocated_objects", weight.objects);
    json_put_estimate(json, "allocated_bytes", weight.bytes);
}

static void put_site(const Allocs *allocs, const SiteTotal *total, json_t *site)
{
    site_put(site, allocs->sites, total->id);
    put_allocated(site, total->all);
    json_put_integer(site, "samples", total->block_count);
    json_put_integer(site, "unfreed_count", total->unfreed_objects);
    json_put_integer(site, "short_lived_count", total->short_lived_objects);
    json_put(site, "short_lived_share", json_real(short_lived_percent(total) / 100));
    put_histogram(site, "size_histogram", sizes_of(total));
    put_histogram(site, "lifetime_histogram", lifetimes_of(total));
}

static void write_json(const Allocs *allocs, FILE *out)
{
    json_auto_t *root = json_object();
    put_allocated(root, allocs->sum);
    json_put_integer(root, "short_lived_ns", allocs->short_lived_ns);
    json_put(root, "warnings", json_notes(&allocs->notes));
    json_t *sites = json_put_array(root, "sites");
    for (size_t i = 0; i < allocs->shown; i++)
        put_site(allocs, &allocs->totals.items[i], json_push_object(sites));

    json_write_open(root, "allocations", out);
    allocation_log_write_json(&allocs->log, out);
    json_write_close(out);
}

/* The classes that hold at least a hundredth, as shares of the site's objects. */
static void print_histogram(const char *title, Histogram histogram, const SiteTotal *total,
                            int64_t unfreed, FILE *out)
{
    int64_t whole = total->all.objects.value;
    fprintf(out, "      %-9s", title);
    for (unsigned i = 0; i < histogram.class_count; i++) {
        double percent = print_percent(histogram.counts[i], whole);
        if (percent >= 1)
            fprintf(out, "  <%s %.0f%%",
                    histogram.format(site_totals_class_start(histogram.base, i + 1)).text, percent);
    }
    if (unfreed)
        fprintf(out, "  never freed %.3g%%", print_percent(unfreed, whole));
    fputc('\n', out);
}

static void write_text(const Allocs *allocs, FILE *out)
{
    print_line(out, "Allocated %s in %s objects, at %s. Short-lived means under %s.",
               print_figure(units_size, allocs->sum.bytes).text,
               print_figure(units_count, allocs->sum.objects).text,
               print_plural((int64_t)allocs->totals.count, "site").text,
               units_time(allocs->short_lived_ns).text);

    for (size_t i = 0; i < allocs->shown; i++) {
        const SiteTotal *total = &allocs->totals.items[i];
        g_autofree char *name = site_text(total->site);
        fputc('\n', out);
        print_line(out, "%2zu. %s", i + 1, name);
        print_line(out, "      %s in %s object%s, %.0f%% short-lived",
                   print_figure(units_size, total->all.bytes).text,
                   print_figure(units_count, total->all.objects).text,
                   total->all.objects.value == 1 ? "" : "s", short_lived_percent(total));
        print_histogram("sizes", sizes_of(total), total, 0, out);
        print_histogram("lifetimes", lifetimes_of(total), total, total->unfreed_objects, out);
    }
    if (allocs->shown < allocs->totals.count)
        print_line(out, "(%zu more; --nodecount=0 shows all)",
                   allocs->totals.count - allocs->shown);

    FigureText recorded = print_plural((int64_t)allocs->block_count, "recorded allocation");
    if (allocs->log.limit < allocs->block_count)
        fprintf(out, "\nThe first %zu of %s (--limit=0 shows all):\n", allocs->log.limit,
                recorded.text);
    else if (allocs->block_count)
        fprintf(out, "\n%s:\n", recorded.text);
    allocation_log_write_text(&allocs->log, out);
    print_notes(out, &allocs->notes);
}

void report_allocs(const Selection *selection, const ReportOptions *options, FILE *out)
{
    const StackTable *table = &selection->recording->stacks;
    g_autofree bool *has_stack =
        options->pattern ? stack_table_match(table, options->pattern) : NULL;
    g_autoptr(Sites) sites = sites_new(table);
    SiteQuery query = {blocks_allocated, has_stack, .short_lived_ns = options->short_lived_ns};

    Allocs allocs = {.sites = sites, .short_lived_ns = options->short_lived_ns};
    allocs.totals = site_totals_new(selection, &query, sites);
    allocs.shown =
        report_limit(options, options->row_count, SCREENFUL_OF_SITES, allocs.totals.count);
    allocs.sum = site_totals_sum(&allocs.totals);
    vec_each (total, &allocs.totals)
        allocs.block_count += (size_t)total->block_count;
    allocs.log = (AllocationLog){
        selection, has_stack,
        report_limit(options, options->log_count, SCREENFUL_OF_ENTRIES, allocs.block_count)};
    notes_add_recording(&allocs.notes, selection, SUBJECT_HEAP);
    label_shares_note_blocks(selection, blocks_allocated, "alloc_space", &allocs.notes);

    (options->json ? write_json : write_text)(&allocs, out);
    site_totals_clear(&allocs.totals);
    notes_clear(&allocs.notes);
}
