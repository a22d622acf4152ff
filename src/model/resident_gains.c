#include "model/resident_gains.h"

#include "model/weight.h"

typedef struct {
    SiteGain gain;        /* its variance is that of the new pieces alone */
    double lost_variance; /* of the old ones at first, less that of those which remain */
} Balance;

typedef struct {
    const GainQuery *query;
    PieceKind kind;
    int64_t from_ns;
    bool is_after;
    VEC(Balance) by_site;
} Tally;

static void enter(Tally *tally, OriginId origin, int64_t made_ns, Estimate bytes)
{
    const GainQuery *query = tally->query;
    StackId stack = recording_origin(query->recording, origin).stack;
    SiteId site = sites_find(query->sites, stack);
    sites_vote(query->sites, stack, tally->is_after ? bytes.value : -bytes.value);
    vec_extend_to(&tally->by_site, (size_t)site.index + 1);
    Balance *balance = &tally->by_site.items[site.index];

    Estimate change = {.value = tally->is_after ? bytes.value : -bytes.value};
    if (made_ns > tally->from_ns)
        change.variance = bytes.variance;
    else
        balance->lost_variance += tally->is_after ? -bytes.variance : bytes.variance;
    estimate_add(&balance->gain.bytes, change);
    if (made_ns < query->early_ns)
        estimate_add(&balance->gain.early_bytes, change);
}

static SiteGains settle(Tally *tally)
{
    SiteGains gains = {0};
    vec_each (balance, &tally->by_site) {
        /* Less than this is left by rounding. */
        balance->gain.has_losses = balance->lost_variance > (1 << 20);
        balance->gain.bytes.variance += fabs(balance->lost_variance);
        vec_push(&gains, balance->gain);
    }
    vec_clear(&tally->by_site);
    return gains;
}

static void enter_piece(void *context, const Piece *piece)
{
    Tally *tally = context;
    if (piece->kind == tally->kind)
        enter(tally, piece->origin, piece->made_ns, piece->resident_bytes);
}

static void enter_audit(Tally *tally, const Audit *audit)
{
    Recording *recording = tally->query->recording;
    g_autoptr(Selection) selection =
        selection_new(recording, &(Filter){.to_ns = audit->ledger.time_ns + 1}, NULL);
    resident_visit(selection, (uint32_t)(tally->query->process - recording->processes.items),
                   enter_piece, tally);
}

SiteGains resident_gains_new(const GainQuery *query, PieceKind kind, const Audit *before,
                             const Audit *after)
{
    Tally tally = {query, kind, .from_ns = before ? before->ledger.time_ns : INT64_MIN};
    if (before)
        enter_audit(&tally, before);
    tally.is_after = true;
    enter_audit(&tally, after);
    return settle(&tally);
}

static void enter_block(void *context, const Heap *holder G_GNUC_UNUSED, const Block *block)
{
    Tally *tally = context;
    enter(tally, block->allocated_by, block->alloc_ns,
          weight_of(tally->query->recording, block).bytes);
}

static void enter_heap(Tally *tally, const Heap *heap, int64_t at_ns)
{
    heap_visit_inherited(heap, 0, at_ns, enter_block, tally);
    heap_visit_own(heap, 0, at_ns, enter_block, tally);
}

SiteGains resident_gains_of_heap(const GainQuery *query, int64_t from_ns, int64_t to_ns)
{
    Tally tally = {query, .from_ns = from_ns};
    const Heap *heap = heap_list_find_at(&query->recording->heaps, query->process->heap, to_ns);
    if (heap) {
        enter_heap(&tally, heap, from_ns);
        tally.is_after = true;
        enter_heap(&tally, heap, to_ns);
    }
    return settle(&tally);
}

SiteGain resident_gains_sum(const SiteGains *gains)
{
    SiteGain sum = {0};
    vec_each (gain, gains) {
        estimate_add(&sum.bytes, gain->bytes);
        estimate_add(&sum.early_bytes, gain->early_bytes);
        sum.has_losses |= gain->has_losses;
    }
    return sum;
}
