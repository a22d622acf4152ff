#include "model/label_shares.h"

#include "model/weight.h"

static const struct {
    const char *label;
    const char *meaning;
    double least_percent; /* every thread ends between two samples, which is no cause for a note */
} LABELS[LABEL_SHARE_COUNT] = {
    {LABEL_CUT, "has a stack that is cut short of its root", 0},
    {LABEL_SYSTEM, "was spent in the kernel, which could not be sampled", 0},
    {LABEL_UNSAMPLED, "fell between samples", 5},
    {LABEL_LOST, "lost its stack", 0},
    {LABEL_UNPLACED, "was waiting for which no stack was seen", 0},
};

static uint8_t label_bit(const Module *module)
{
    for (unsigned i = 0; module->kind == MODULE_LABEL && i < LABEL_SHARE_COUNT; i++) {
        if (g_str_equal(module->path, LABELS[i].label))
            return (uint8_t)(1u << i);
    }
    return 0;
}

LabelShares label_shares_new(const StackTable *table)
{
    uint8_t *labels = g_new0(uint8_t, table->stacks.count + 1);
    /* Callers are defined before their callees. */
    for (size_t i = 0; i < table->stacks.count; i++) {
        TraceStack node = table->stacks.items[i];
        const Module *module = &table->modules.items[stack_table_frame(table, node.frame)->module];
        labels[i + 1] = labels[node.callers.index] | label_bit(module);
    }
    return (LabelShares){.labels = labels};
}

void label_shares_clear(LabelShares *shares)
{
    g_clear_pointer(&shares->labels, g_free);
}

void label_shares_add(LabelShares *shares, StackId stack, int64_t value)
{
    shares->total += (double)value;
    for (unsigned bits = shares->labels[stack.index]; bits; bits &= bits - 1)
        shares->parts[__builtin_ctz(bits)] += (double)value;
}

void label_shares_note(const LabelShares *shares, const char *figure, Notes *notes)
{
    for (unsigned i = 0; i < LABEL_SHARE_COUNT; i++) {
        double percent = 100 * shares->parts[i] / MAX(shares->total, 1);
        if (percent <= LABELS[i].least_percent)
            continue;
        notes_add(notes, "%s%.1f%% of %s %s, and is shown as %s", percent < 0.1 ? "under " : "",
                  MAX(percent, 0.1), figure, LABELS[i].meaning, LABELS[i].label);
    }
}

typedef struct {
    const Recording *recording;
    LabelShares *shares;
} BlockShares;

static void add_blocks(void *context, const Heap *holder G_GNUC_UNUSED, const BlockSum *sum)
{
    const BlockShares *blocks = context;
    label_shares_add(blocks->shares, recording_origin(blocks->recording, sum->origin).stack,
                     sum->weight.bytes.value);
}

void label_shares_note_blocks(const Selection *selection, BlockSet blocks, const char *figure,
                              Notes *notes)
{
    g_auto(LabelShares) shares = label_shares_new(&selection->recording->stacks);
    blocks_sum(selection, blocks, add_blocks, &(BlockShares){selection->recording, &shares});
    label_shares_note(&shares, figure, notes);
}
