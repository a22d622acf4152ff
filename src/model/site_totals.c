#include "model/site_totals.h"

typedef struct {
    const Recording *recording;
    const SiteQuery *query;
    Sites *sites;
    SiteTotals totals; /* by site */
} Tally;

static unsigned size_class(int64_t size_bytes)
{
    return size_bytes ? g_bit_storage((gulong)size_bytes) : 0;
}

static unsigned lifetime_class(int64_t lifetime_ns)
{
    unsigned digits = 0;
    for (uint64_t limit = 1; (uint64_t)lifetime_ns >= limit; limit *= 10)
        digits++;
    return digits;
}

int64_t site_totals_class_start(int64_t base, unsigned class)
{
    int64_t start = class ? 1 : 0;
    for (unsigned i = 1; i < class; i++) {
        if (__builtin_mul_overflow(start, base, &start))
            return INT64_MAX;
    }
    return start;
}

static void count(int64_t *counter, Estimate objects)
{
    Estimate sum = {.value = *counter};
    estimate_add(&sum, objects);
    *counter = sum.value;
}

/* NULL if the query does not want them. */
static inline SiteTotal *add_to_site(Tally *tally, const BlockSum *sum)
{
    StackId stack = recording_origin(tally->recording, sum->origin).stack;
    if (tally->query->has_stack && !tally->query->has_stack[stack.index])
        return NULL;

    SiteId site = sites_find(tally->sites, stack);
    vec_extend_to(&tally->totals, (size_t)site.index + 1);
    SiteTotal *total = &tally->totals.items[site.index];
    weight_add(&total->all, sum->weight);
    total->block_count += sum->count;
    sites_vote(tally->sites, stack, sum->weight.bytes.value);
    return total;
}

static void add_sum(void *tally, const Heap *holder G_GNUC_UNUSED, const BlockSum *sum)
{
    add_to_site(tally, sum);
}

static void add_block(void *context, const Heap *holder G_GNUC_UNUSED, const Block *block)
{
    Tally *tally = context;
    Weight weight = weight_of(tally->recording, block);
    SiteTotal *total = add_to_site(tally, &(BlockSum){block->allocated_by, 1, weight});
    if (!total)
        return;
    count(&total->sizes[size_class(block->size_bytes)], weight.objects);

    if (block->free_ns == TIME_NEVER) {
        count(&total->unfreed_objects, weight.objects);
        return;
    }
    int64_t lifetime_ns = block->free_ns - block->alloc_ns;
    count(&total->lifetimes[lifetime_class(lifetime_ns)], weight.objects);
    if (lifetime_ns < tally->query->short_lived_ns)
        count(&total->short_lived_objects, weight.objects);
}

static int compare_bytes(const void *left, const void *right)
{
    const SiteTotal *a = left, *b = right;
    int order = COMPARE(b->all.bytes.value, a->all.bytes.value);
    return order ? order : sites_compare(a->site, b->site);
}

SiteTotals site_totals_new(const Selection *selection, const SiteQuery *query, Sites *sites)
{
    Tally tally = {.recording = selection->recording, .query = query, .sites = sites};
    if (query->only_sums)
        blocks_sum(selection, query->blocks, add_sum, &tally);
    else
        query->blocks(selection, add_block, &tally);

    SiteTotals totals = tally.totals;
    totals.count = 0;
    for (uint32_t i = 0; i < tally.totals.count; i++) {
        SiteTotal total = totals.items[i];
        total.id = (SiteId){i};
        total.site = sites_get(sites, total.id);
        if (total.block_count)
            totals.items[totals.count++] = total;
    }
    vec_sort(&totals, compare_bytes);
    return totals;
}

Weight site_totals_sum(const SiteTotals *totals)
{
    Weight sum = {0};
    vec_each (total, totals)
        weight_add(&sum, total->all);
    return sum;
}
