/* One detailed reading of one process: whose each resident page is.
 *
 * It works on a copy of what the recorder knows, and touches nothing else, so it may run on any
 * thread. It never stops the process, so what changes meanwhile is seen as before or as after. */
#pragma once

#include "record/region_map.h"

typedef struct {
    uint64_t address;
    uint64_t serial;
    uint64_t size_bytes;
    StackId stack;
    uint32_t padding_bytes : 31;
    uint32_t may_pin : 1; /* the allocator may be keeping free memory because of it */
} AuditBlock;

typedef VEC(TraceBlockAbsent) AbsentBlocks;
typedef VEC(TraceMapping) ResidentMappings;

typedef struct {
    /* What the caller fills in, with the first five members of `ledger`. */
    uint32_t pid;
    bool is_glibcs;
    uint64_t heap_interval_bytes;
    VEC(AuditBlock) blocks;
    Regions regions;

    /* The outcome. The first two lists are in order of serial number. */
    bool is_good;
    int refusal; /* an errno value, if the kernel would not tell us */
    TraceLedger ledger;
    AbsentBlocks absent;
    ResidentMappings mappings;
    VEC(TracePin) pins;
} Audit;

void audit_run(Audit *audit);
void audit_clear(Audit *audit);
