/* Says whether a call can have led to a function, by reading the code of the process. */
#pragma once

#include "unwind/shape.h"
#include "unwind/source.h"

enum {
    UNWIND_CALLS_LINK_BITS = 12,
    UNWIND_CALLS_CODE_BYTES = 64 << 10,
};

/* In rising order of evidence. */
typedef enum {
    UNWIND_LINK_NONE,     /* no call, or one that goes elsewhere */
    UNWIND_LINK_DOUBTFUL, /* through a GOT entry or a global variable that leads elsewhere */
    UNWIND_LINK_POSSIBLE, /* through a pointer, or into code that has no table */
    UNWIND_LINK_CERTAIN,  /* directly, or by way of stubs and tail calls */
} UnwindLink;

typedef struct {
    uint64_t return_address;
    uint64_t callee;
    uint32_t space;
    UnwindLink link;
} UnwindCachedLink;

typedef struct {
    /* As the source's `find_module`, with its context, but cheap: it need not supply code. */
    bool (*find_table)(void *context, uint64_t address, UnwindModule *module);

    /* Private, and zero at first. */
    UnwindCachedLink links[1 << UNWIND_CALLS_LINK_BITS];
    UnwindRowScratch row_scratch;
    uint64_t code[UNWIND_CALLS_CODE_BYTES / sizeof(uint64_t)];
} UnwindCalls;

typedef struct {
    uint64_t start; /* at run time */
    uint64_t end;
    UnwindFde fde;
} UnwindFunction;

static inline size_t unwind_calls_hash(uint64_t key, unsigned bits)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return key * golden_ratio >> (64 - bits);
}

/* Can the call before `return_address` have led to the function that contains `callee`? Cached. */
UnwindLink unwind_calls_link(UnwindCalls *calls, const UnwindSource *source,
                             uint64_t return_address, uint64_t callee);

/* Reads no memory of the process. */
bool unwind_calls_is_code(const UnwindCalls *calls, const UnwindSource *source, uint64_t address);

/* False if no FDE covers `address`. */
bool unwind_calls_function(const UnwindCalls *calls, const UnwindSource *source, uint64_t address,
                           UnwindFunction *function);

bool unwind_calls_row(UnwindCalls *calls, const UnwindFunction *function, uint64_t address,
                      UnwindRow *row);

/* As much of [start, end) as fits and can be read. Valid until the next read or link. */
UnwindSpan unwind_calls_read(UnwindCalls *calls, const UnwindSource *source, uint64_t start,
                             uint64_t end);
