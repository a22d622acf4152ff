/* Splits the allocator's resident memory into live and free, and finds who pins the free part. */
#pragma once

#include "record/audit_pieces.h"

/* Fills in the ledger's heap figures, `absent` and `pins`. */
void audit_heap(Audit *audit, const Pieces *pieces, Pagemap *pagemap, uint64_t heap_bytes);
