/* Sums the samples by pair of neighbouring nodes. */
#include "model/graph.h"

#include "model/graph_frames.h"
#include "model/graph_shares.h"

typedef struct {
    uint64_t ends; /* caller and callee; they differ, so 0 is an empty slot */
    int64_t value;
    int64_t count;
    uint32_t last_sample; /* its index plus one, so that recursion counts once */
    bool is_real_call;    /* in some sample */
    bool is_residual;
} Slot;

/* Open addressing, with the sums in the slots: one cache miss for each frame at worst. */
typedef struct {
    Slot *slots;
    unsigned bits;
    size_t count;
} EdgeTable;

typedef struct {
    const Graph *graph;
    const GraphFrames *frames;
    const uint8_t *wants;
    EdgeTable *shares;
    size_t share_count;
} Linking;

static size_t slot_count(const EdgeTable *table)
{
    return (size_t)1 << table->bits;
}

/* Not from calloc, whose pages would fault once when a slot is read and again when it is written.
 */
static EdgeTable edge_table_new(unsigned bits)
{
    size_t capacity = 0;
    Slot *slots = vec_grow(NULL, sizeof *slots, (size_t)1 << bits, &capacity);
    return (EdgeTable){.slots = memset(slots, 0, capacity * sizeof *slots), .bits = bits};
}

static inline Slot *probe(const EdgeTable *table, uint64_t ends)
{
    uint64_t hash = (ends ^ (ends >> 29)) * UINT64_C(0x9e3779b97f4a7c15);
    size_t mask = slot_count(table) - 1;
    for (size_t i = (hash >> 32) & mask;; i = (i + 1) & mask) {
        if (table->slots[i].ends == ends || !table->slots[i].ends)
            return &table->slots[i];
    }
}

/* Makes sure that `extra` more edges leave it no more than two thirds full. */
static void reserve(EdgeTable *table, size_t extra)
{
    unsigned bits = table->bits;
    while ((table->count + extra) * 3 > (size_t)2 << bits)
        bits++;
    if (bits == table->bits)
        return;
    EdgeTable larger = edge_table_new(bits);
    for (size_t i = 0; i < slot_count(table); i++) {
        if (table->slots[i].ends)
            *probe(&larger, table->slots[i].ends) = table->slots[i];
    }
    g_free(table->slots);
    table->slots = larger.slots;
    table->bits = bits;
}

/* A call that a sample makes several times is as its outermost one. */
static inline void add_call(EdgeTable *table, Slot call)
{
    Slot *slot = probe(table, call.ends);
    if (G_UNLIKELY(!slot->ends)) {
        *slot = call;
        table->count++;
        reserve(table, 0);
    } else if (slot->last_sample != call.last_sample) {
        GraphSum sum = {slot->value, slot->count, 0};
        graph_sum_add(&sum, (GraphSum){call.value, call.count, 0});
        slot->value = sum.value;
        slot->count = sum.count;
        slot->last_sample = call.last_sample;
        slot->is_real_call |= call.is_real_call;
        slot->is_residual |= call.is_residual;
    }
}

static void add_stack(const uint8_t *wants, GraphStack stack, GraphSum term, uint32_t number,
                      EdgeTable *edges)
{
    for (size_t i = 1; i < stack.count; i++) {
        uint32_t frame = stack.items[i];
        uint32_t caller = stack.items[i - 1] >> GRAPH_FRAME_SHIFT;
        uint32_t callee = frame >> GRAPH_FRAME_SHIFT;
        if (wants &&
            !((wants[callee] & GRAPH_WANTS_CALLERS) | (wants[caller] & GRAPH_WANTS_CALLEES)))
            continue;
        if (caller != callee) {
            add_call(edges, (Slot){(uint64_t)caller << 32 | callee, term.value, term.count, number,
                                   .is_real_call = !(frame & GRAPH_FRAME_IS_INLINED),
                                   .is_residual = (frame & GRAPH_FRAME_FOLLOWS_GAP) != 0});
        }
    }
}

static void link_share(void *context, size_t index)
{
    const Linking *linking = context;
    const Profile *profile = linking->graph->table->profile;
    EdgeTable edges = edge_table_new(8);
    GraphStack stack = {0};
    Span samples = graph_share(profile, index, linking->share_count);
    for (uint32_t i = samples.first; i < samples.first + samples.count; i++) {
        const Sample *sample = &profile->samples.items[i];
        GraphSum term = graph_sum_of(profile, sample, linking->graph->mean);
        if (!term.value && !term.count)
            continue;
        graph_frames_read(linking->frames, sample, &stack);
        add_stack(linking->wants, stack, term, i + 1, &edges);
    }
    vec_clear(&stack);
    linking->shares[index] = edges;
}

/* By node id. */
static uint32_t *find_positions(const Graph *graph, Arena *arena)
{
    size_t count = graph->table->nodes.count;
    uint32_t *positions = arena_new(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        positions[i] = GRAPH_FRAME_ABSENT;
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        positions[graph->nodes.items[i].id.index] = i;
    return positions;
}

/* Shares have different samples, so add_call() counts every slot. */
static void absorb(EdgeTable *whole, EdgeTable *share)
{
    /* Slots come in the order of their hashes, and would pile up in a table that filled meanwhile.
     */
    reserve(whole, share->count);
    for (size_t i = 0; i < slot_count(share); i++) {
        if (share->slots[i].ends)
            add_call(whole, share->slots[i]);
    }
    g_free(share->slots);
}

void graph_link(Graph *graph, const uint8_t *wants)
{
    size_t share_count = graph_share_count(graph->table->profile);
    g_auto(Arena) scratch = {0};
    EdgeTable *shares = arena_new(&scratch, EdgeTable, share_count);
    const uint32_t *positions = find_positions(graph, &scratch);
    g_auto(GraphFrames) frames = graph_frames_new(graph->table, positions);
    parallel_run(share_count, link_share, &(Linking){graph, &frames, wants, shares, share_count});
    EdgeTable *whole = &shares[0];
    for (size_t i = 1; i < share_count; i++)
        absorb(whole, &shares[i]);

    graph->edges.count = 0;
    vec_reserve(&graph->edges, whole->count);
    for (const Slot *slot = whole->slots; slot < whole->slots + slot_count(whole); slot++) {
        if (slot->ends) {
            vec_push(&graph->edges, (GraphEdge){.caller = (uint32_t)(slot->ends >> 32),
                                                .callee = (uint32_t)slot->ends,
                                                .weight = {slot->value, slot->count, 0},
                                                .is_inline = !slot->is_real_call,
                                                .is_residual = slot->is_residual});
        }
    }
    g_free(whole->slots);
    graph_index_edges(graph);
}
