#include "record/audit.h"

#include "record/audit_heap.h"
#include "record/procfs.h"

#include <errno.h>

static int by_address(const void *a, const void *b)
{
    return COMPARE(((const AuditBlock *)a)->address, ((const AuditBlock *)b)->address);
}

static int by_serial(const void *a, const void *b)
{
    return COMPARE(((const TraceMapping *)a)->serial, ((const TraceMapping *)b)->serial);
}

static void join_pieces_of_mappings(ResidentMappings *mappings)
{
    vec_sort(mappings, by_serial);
    size_t kept = 0;
    vec_each (piece, mappings) {
        TraceMapping *last = kept ? &mappings->items[kept - 1] : NULL;
        if (last && last->serial == piece->serial) {
            last->size_bytes += piece->size_bytes;
            last->resident_bytes += piece->resident_bytes;
        } else {
            mappings->items[kept++] = *piece;
        }
    }
    mappings->count = kept;
}

/* The pieces of an area never get more than the kernel gave for it, so the rows stay within RSS. */
static void measure(Audit *audit, const Pieces *pieces, Pagemap *pagemap, uint64_t *owned_bytes)
{
    uint64_t left_bytes = 0;
    vec_each (piece, pieces) {
        if (piece->start == piece->area->start)
            left_bytes = piece->area->rss_bytes;
        uint64_t resident_bytes =
            pagemap_resident_bytes(pagemap, piece->area, piece->start, piece->end);
        resident_bytes = MIN(resident_bytes, left_bytes);
        left_bytes -= resident_bytes;
        owned_bytes[piece->owner] += resident_bytes;

        const Region *region = piece->mapping;
        if (region)
            vec_push(&audit->mappings,
                     (TraceMapping){region->serial, piece->end - piece->start, resident_bytes,
                                    (uint64_t)region->time_ns, region->stack, region->thread,
                                    region->tid, region->backing});
    }
    join_pieces_of_mappings(&audit->mappings);
}

static void draw_up(Audit *audit, uint32_t tid, const Smaps *smaps, Pagemap *pagemap)
{
    vec_sort(&audit->blocks, by_address);
    Pieces pieces = {0};
    audit_pieces_cut(audit, tid, smaps, pagemap, &pieces);
    uint64_t owned_bytes[OWNER_COUNT] = {0};
    measure(audit, &pieces, pagemap, owned_bytes);

    TraceLedger *ledger = &audit->ledger;
    ledger->rss_bytes = smaps->rss_bytes;
    ledger->pss_bytes = smaps->pss_bytes;
    ledger->mapped_bytes = owned_bytes[OWNER_MAPPED];
    ledger->gc_heap_bytes = owned_bytes[OWNER_COLLECTOR];
    ledger->stacks_bytes = owned_bytes[OWNER_STACK];
    ledger->files_bytes = owned_bytes[OWNER_FILE];
    ledger->shared_bytes = owned_bytes[OWNER_SHARED];
    ledger->profiler_bytes = owned_bytes[OWNER_PROFILER];
    ledger->static_bytes = owned_bytes[OWNER_STATIC_DATA];
    if (ledger->sees_heap)
        audit_heap(audit, &pieces, pagemap, owned_bytes[OWNER_HEAP]);
    vec_clear(&pieces);
}

void audit_run(Audit *audit)
{
    uint32_t tid = procfs_thread_with_memory(audit->pid);
    g_auto(Smaps) smaps = {0};
    g_autoptr(Pagemap) pagemap = pagemap_open(tid);
    if (!pagemap || !smaps_read(tid, &smaps)) {
        /* The files of a process that is ending pass to root. */
        int cause = errno;
        audit->refusal = tid && procfs_thread_with_memory(audit->pid) == tid ? cause : 0;
        return;
    }
    draw_up(audit, tid, &smaps, pagemap);
    audit->is_good = pagemap_is_current(pagemap) && procfs_thread_with_memory(audit->pid) == tid;
}

void audit_clear(Audit *audit)
{
    vec_clear(&audit->blocks);
    vec_clear(&audit->regions);
    vec_clear(&audit->absent);
    vec_clear(&audit->mappings);
    vec_clear(&audit->pins);
    *audit = (Audit){0};
}
