/* Each block answers for the resident memory between itself and the known block below it. Where
 * blocks lie side by side, that span is on average what the block stands for; where most have been
 * freed it is more, and the excess is what the survivors pin. It goes to the block above because
 * glibc gives memory back only from the top. */
#include "record/audit_heap.h"

#include "base/units.h"
#include "trace/sampling.h"

enum {
    MAX_PINS = 128,
    LEAST_FREE_PERCENT = 2, /* of RSS, for pins to be worth writing */
    /* An allocator with size classes keeps at most about this much for the sake of one block. */
    SLAB_BYTES = 64 << 10,
};

typedef struct {
    StackId stack;
    double span_bytes;
    double live_bytes;
    double variance;
} Pin;

typedef struct {
    Audit *audit;
    const Pieces *pieces;
    Pagemap *pagemap;
    size_t next_piece;
    uint64_t position;
    double live_bytes;
    double variance;
    double padding_bytes;
    Pin open; /* what the blocks that cannot pin have left for the next that can */
    const Pin *last_charged;
    GHashTable *pins;
} Walk;

/* Moves up to `end`, and returns the heap's resident bytes on the way. A span does not reach across
 * anything that is not heap. */
static uint64_t advance(Walk *walk, uint64_t end)
{
    uint64_t resident_bytes = 0;
    for (; walk->position < end && walk->next_piece < walk->pieces->count; walk->next_piece++) {
        const Piece *piece = &walk->pieces->items[walk->next_piece];
        uint64_t start = MAX(piece->start, walk->position), stop = MIN(piece->end, end);
        if (start >= end)
            break;
        if (walk->audit->is_glibcs && (piece->owner != OWNER_HEAP || start > walk->position))
            resident_bytes = 0;
        if (piece->owner == OWNER_HEAP && start < stop)
            resident_bytes += pagemap_resident_bytes(walk->pagemap, piece->area, start, stop);
        walk->position = MAX(walk->position, stop);
        if (piece->end > end)
            break;
    }
    walk->position = MAX(walk->position, end);
    return resident_bytes;
}

static void charge(Walk *walk, const AuditBlock *block, double chance)
{
    Pin *pin = g_hash_table_lookup(walk->pins, GUINT_TO_POINTER(block->stack.index));
    if (!pin) {
        pin = g_new0(Pin, 1);
        pin->stack = block->stack;
        g_hash_table_insert(walk->pins, GUINT_TO_POINTER(block->stack.index), pin);
    }
    double most_bytes =
        walk->audit->is_glibcs ? INFINITY : walk->open.live_bytes + SLAB_BYTES / chance;
    pin->span_bytes += MIN(walk->open.span_bytes, most_bytes);
    pin->live_bytes += walk->open.live_bytes;
    pin->variance += walk->open.variance;
    /* Between samples of two stacks, the span could as well have fallen to the other. */
    if (pin != walk->last_charged)
        pin->variance += walk->open.span_bytes * walk->open.span_bytes * (1 - chance);
    walk->last_charged = pin;
    walk->open = (Pin){0};
}

static void visit(Walk *walk, const AuditBlock *block)
{
    uint64_t interval_bytes = walk->audit->heap_interval_bytes;
    uint64_t gap_bytes = advance(walk, block->address);
    uint64_t resident_bytes = advance(walk, block->address + block->size_bytes);
    if (resident_bytes < block->size_bytes)
        vec_push(&walk->audit->absent,
                 (TraceBlockAbsent){block->serial, block->size_bytes - resident_bytes});

    double chance = sampling_probability(block->size_bytes, interval_bytes);
    double padding_bytes = resident_bytes ? block->padding_bytes / chance : 0;
    double live_bytes = (double)resident_bytes / chance + padding_bytes;
    walk->live_bytes += live_bytes;
    walk->padding_bytes += padding_bytes;
    walk->variance += live_bytes * live_bytes * (1 - chance);

    walk->open.span_bytes += (double)(gap_bytes + resident_bytes);
    walk->open.live_bytes += live_bytes;
    walk->open.variance += (double)interval_bytes * (double)interval_bytes;
    if (block->may_pin)
        charge(walk, block, chance);
}

static uint64_t excess_of(const TracePin *pin)
{
    return MAX(pin->span_bytes, pin->live_bytes) - MIN(pin->span_bytes, pin->live_bytes);
}

/* Those that fall short count as much as those that exceed, or a sum of the chosen would be high.
 */
static int by_excess(const void *a, const void *b)
{
    return COMPARE(excess_of(b), excess_of(a));
}

static void keep_pins(Audit *audit, GHashTable *pins)
{
    GHashTableIter at;
    g_hash_table_iter_init(&at, pins);
    for (const Pin *pin; g_hash_table_iter_next(&at, NULL, (void **)&pin);)
        vec_push(&audit->pins,
                 (TracePin){pin->stack, (uint64_t)pin->span_bytes, (uint64_t)pin->live_bytes,
                            (uint64_t)sqrt(pin->variance)});
    vec_sort(&audit->pins, by_excess);
    audit->pins.count = MIN(audit->pins.count, MAX_PINS);
}

static int by_serial(const void *a, const void *b)
{
    return COMPARE(((const TraceBlockAbsent *)a)->serial, ((const TraceBlockAbsent *)b)->serial);
}

void audit_heap(Audit *audit, const Pieces *pieces, Pagemap *pagemap, uint64_t heap_bytes)
{
    g_autoptr(GHashTable) pins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Walk walk = {audit, pieces, pagemap, .pins = pins};
    vec_each (block, &audit->blocks)
        visit(&walk, block);
    vec_sort(&audit->absent, by_serial);

    TraceLedger *ledger = &audit->ledger;
    ledger->heap_live_bytes = MIN((uint64_t)walk.live_bytes, heap_bytes);
    ledger->heap_free_bytes = heap_bytes - ledger->heap_live_bytes;
    ledger->heap_error_bytes = (uint64_t)sqrt(walk.variance);
    ledger->padding_bytes = MIN((uint64_t)walk.padding_bytes, ledger->heap_live_bytes);
    if (ledger->heap_free_bytes >= MAX(MIB, ledger->rss_bytes / 100 * LEAST_FREE_PERCENT))
        keep_pins(audit, pins);
}
