/* How much of a figure has a label such as [cut] or [system] where a true stack should be. */
#pragma once

#include "model/blocks.h"
#include "model/notes.h"

enum {
    LABEL_SHARE_COUNT = 5
};

typedef struct {
    uint8_t *labels; /* by stack: a bit for each label in it */
    double total;
    double parts[LABEL_SHARE_COUNT];
} LabelShares;

LabelShares label_shares_new(const StackTable *table);
void label_shares_clear(LabelShares *shares);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LabelShares, label_shares_clear)

void label_shares_add(LabelShares *shares, StackId stack, int64_t value);

/* Adds a note for each label that has a share of `figure`. */
void label_shares_note(const LabelShares *shares, const char *figure, Notes *notes);

/* All of the above, for the bytes of a set of blocks. */
void label_shares_note_blocks(const Selection *selection, BlockSet blocks, const char *figure,
                              Notes *notes);
