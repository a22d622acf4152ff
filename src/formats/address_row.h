/* The row that the text profiles of gperftools and Go share, and the comments that Go puts under
 * it:
 *
 *     VALUES @ 0x4dcff9 0x484541
 *     # labels: {"tenant":"acme"}
 *     #   0x4dcff8   main.park+0x18   /src/main.go:6
 */
#pragma once

#include "formats/text_format.h"

/* Reads `addresses`, the part of the current line after the @, and the comments under that line,
 * and adds the sample. If the comments name the stack, it is theirs: Go leaves out the frames of
 * its own runtime at both ends. */
bool address_row_add(const LineReader *lines, Slice addresses, const int64_t *values,
                     ImportTextOptions options, StackBuilder *builder, GError **error);

/* Eats `COUNT: BYTES [COUNT: BYTES]`, as heap profiles have it: in use, then allocated in all. */
typedef struct {
    int64_t count;
    int64_t bytes;
} HeapFigure;

bool address_row_eat_heap(Slice *text, HeapFigure *in_use, HeapFigure *allocated);

/* How many blocks each sampled one stands for, if a sample was taken every `interval_bytes` on
 * average and at random. */
double address_row_heap_weight(HeapFigure sampled, int64_t interval_bytes);
