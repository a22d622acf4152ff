/* The sets of blocks behind the heap measures. Each is visited heap by heap, and holds only blocks
 * that a selected thread allocated since the start of the range. */
#pragma once

#include "model/selection.h"
#include "model/weight.h"

typedef void (*BlockSet)(const Selection *selection, BlockVisitor visit, void *context);

/* Allocated in the range. Inherited and carried blocks are not. */
void blocks_allocated(const Selection *selection, BlockVisitor visit, void *context);

/* Blocks of one heap and origin. */
typedef struct {
    OriginId origin;
    int64_t count; /* as recorded */
    Weight weight;
} BlockSum;

typedef void (*BlockSumVisitor)(void *context, const Heap *holder, const BlockSum *sum);

/* Visits a set in sums, of which an origin may have several. For blocks_allocated this is much
 * quicker than visiting each block. */
void blocks_sum(const Selection *selection, BlockSet blocks, BlockSumVisitor visit, void *context);

/* Live at the end of the range.
 *
 * While a selected process still runs then, those that have ended hold nothing. Otherwise each
 * counts what it never freed; but a child that has ended leaves what it inherited to its parent,
 * if that is selected, because no child is expected to free it. */
void blocks_in_use(const Selection *selection, BlockVisitor visit, void *context);

/* Whether the heap was forked from that of a selected process. */
bool blocks_is_parent_selected(const Selection *selection, const Heap *heap);

/* Live when the heaps of the selected running processes were largest in sum. */
void blocks_at_peak(const Selection *selection, BlockVisitor visit, void *context);

Weight blocks_weigh(const Selection *selection, BlockSet blocks);

/* The indices of the heap's blocks that were allocated in the range, by any thread. */
typedef struct {
    size_t first;
    size_t end;
} BlockRange;

BlockRange blocks_range(const Selection *selection, const Heap *heap);
