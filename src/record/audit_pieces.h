/* Cuts a process's areas into pieces that have one owner each. */
#pragma once

#include "record/audit.h"
#include "record/pagemap.h"

typedef enum {
    OWNER_UNKNOWN,
    OWNER_STATIC_DATA,
    OWNER_HEAP,
    OWNER_MAPPED,
    OWNER_COLLECTOR,
    OWNER_STACK,
    OWNER_FILE,
    OWNER_SHARED,
    OWNER_PROFILER,
    OWNER_COUNT,
} Owner;

typedef struct {
    uint64_t start;
    uint64_t end;
    const Area *area;
    const Region *mapping; /* if the program made it itself; or NULL */
    Owner owner;
} Piece;

typedef VEC(Piece) Pieces;

/* Covers every area, in order of address. The audit's blocks must be in that order too. */
void audit_pieces_cut(const Audit *audit, uint32_t tid, const Smaps *smaps, Pagemap *pagemap,
                      Pieces *pieces);
