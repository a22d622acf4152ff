/* The kernel names only the break and the main stack, and merges anonymous neighbours into one
 * area. Within one, we go by what the agent has reported, then by what can be recognised, and leave
 * the rest unknown. */
#include "record/audit_pieces.h"

#include "record/glibc_heap.h"
#include "record/glibc_stack.h"
#include "record/procfs.h"

#include <sys/syscall.h>
#include <unistd.h>

/* Enough to get past a library's zero-initialised data to a block that has merged with it. */
enum {
    SEARCH_PAGES = 32
};

typedef struct {
    const Audit *audit;
    uint32_t tid;
    const Smaps *smaps;
    Pagemap *pagemap;
    Pieces *pieces;
    uint64_t page_bytes;
    VEC(uint64_t) stack_tops;
    uint64_t heap_end; /* of what was last recognised as glibc's, which may span areas */
} Cutter;

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* glibc keeps a thread's descriptor in the top page of its stack, and tells the kernel where the
 * list of robust mutexes is within it. That is known even while the thread runs. */
static void find_stack_tops(Cutter *cutter)
{
    g_autoptr(GArray) tids = procfs_threads(cutter->audit->pid);
    for (guint i = 0; i < tids->len; i++) {
        uint32_t tid = g_array_index(tids, uint32_t, i);
        uint64_t list = 0;
        size_t list_bytes;
        if (tid != cutter->audit->pid &&
            syscall(SYS_get_robust_list, tid, &list, &list_bytes) == 0 && list)
            vec_push(&cutter->stack_tops, (list | (cutter->page_bytes - 1)) + 1);
    }
    vec_sort(&cutter->stack_tops, by_value);
}

static bool holds_block(const Audit *audit, uint64_t start, uint64_t end)
{
    size_t next = vec_partition_point(&audit->blocks, block, block->address < end);
    const AuditBlock *last = next ? &audit->blocks.items[next - 1] : NULL;
    return last && last->address + MAX(last->size_bytes, 1) > start;
}

/* Returns the end of the piece. */
static uint64_t add(Cutter *cutter, const Area *area, uint64_t start, uint64_t end, Owner owner)
{
    vec_push(cutter->pieces, (Piece){start, end, area, .owner = owner});
    return end;
}

/* Only a page that is there already is read, so that we bring none in. */
static bool begins_glibc_heap(Cutter *cutter, const Area *area, uint64_t address)
{
    if (!cutter->audit->is_glibcs ||
        !pagemap_resident_bytes(cutter->pagemap, area, address, address + cutter->page_bytes))
        return false;
    uint64_t size_bytes = glibc_heap_size_at(cutter->tid, address);
    const Area *last = area, *limit = vec_last(&cutter->smaps->areas);
    while (last->end - address < size_bytes && last < limit && last[1].start == last->end &&
           last[1].kind == AREA_ANONYMOUS)
        last++;
    if (!size_bytes || last->end - address < size_bytes)
        return false;
    cutter->heap_end = address + size_bytes;
    return true;
}

/* The zero-initialised data of a file directly follows the rest of its data. */
static Owner guess_owner(const Cutter *cutter, const Area *area, uint64_t start, uint64_t end)
{
    if (holds_block(cutter->audit, start, end))
        return OWNER_HEAP;
    if (area == cutter->smaps->areas.items || area[-1].end != start || !area[-1].is_private_data)
        return OWNER_UNKNOWN;
    return area[-1].kind == AREA_PROFILER ? OWNER_PROFILER
           : area[-1].kind == AREA_FILE   ? OWNER_STATIC_DATA
                                          : OWNER_UNKNOWN;
}

static uint64_t cut_anonymous(Cutter *cutter, const Area *area, uint64_t start, uint64_t end)
{
    if (start < cutter->heap_end || begins_glibc_heap(cutter, area, start))
        return add(cutter, area, start, MIN(cutter->heap_end, end), OWNER_HEAP);

    size_t next = vec_partition_point(&cutter->stack_tops, top, *top <= start);
    uint64_t top = next < cutter->stack_tops.count ? cutter->stack_tops.items[next] : UINT64_MAX;
    if (top <= end && !holds_block(cutter->audit, start, top))
        return add(cutter, area, start, top, OWNER_STACK);

    uint64_t limit = MIN(end, start + SEARCH_PAGES * cutter->page_bytes);
    uint64_t stop = start + cutter->page_bytes;
    while (stop < limit && !begins_glibc_heap(cutter, area, stop))
        stop += cutter->page_bytes;
    if (stop >= limit)
        return add(cutter, area, start, end, guess_owner(cutter, area, start, end));
    add(cutter, area, start, stop, guess_owner(cutter, area, start, stop));
    return add(cutter, area, stop, MIN(cutter->heap_end, end), OWNER_HEAP);
}

/* Where the stacks begin that fill the stretch up to its end; or `end`. This finds those of threads
 * that have ended too. Without guards, several lie in one area. */
static uint64_t find_stacks(Cutter *cutter, const Area *area, uint64_t start, uint64_t end)
{
    while (end > MAX(start, cutter->heap_end) &&
           pagemap_resident_bytes(cutter->pagemap, area, end - cutter->page_bytes, end)) {
        uint64_t bottom = glibc_stack_bottom(cutter->tid, end);
        if (!bottom || holds_block(cutter->audit, MAX(bottom, start), end))
            break;
        end = MAX(bottom, start);
    }
    return end;
}

static Owner owner_of_area(const Area *area)
{
    static const Owner OWNERS[] = {
        [AREA_ANONYMOUS] = OWNER_UNKNOWN, [AREA_BREAK] = OWNER_HEAP,
        [AREA_MAIN_STACK] = OWNER_STACK,  [AREA_FILE] = OWNER_FILE,
        [AREA_SHARED] = OWNER_SHARED,     [AREA_PROFILER] = OWNER_PROFILER,
    };
    return OWNERS[area->kind];
}

static uint64_t cut_unreported(Cutter *cutter, const Area *area, uint64_t start, uint64_t end)
{
    if (area->kind != AREA_ANONYMOUS)
        return add(cutter, area, start, end, owner_of_area(area));
    uint64_t stacks = find_stacks(cutter, area, start, end);
    while (start < stacks)
        start = cut_anonymous(cutter, area, start, stacks);
    return stacks < end ? add(cutter, area, stacks, end, OWNER_STACK) : end;
}

/* What holds blocks is the allocator's, whoever mapped it. */
static uint64_t cut_reported(Cutter *cutter, const Area *area, uint64_t start, const Region *region)
{
    uint64_t end = MIN(region->end, area->end);
    if (region->owner == REGION_PROFILER)
        return add(cutter, area, start, end, OWNER_PROFILER);
    if (region->owner == REGION_COLLECTOR)
        return add(cutter, area, start, end, OWNER_COLLECTOR);
    if (region->owner == REGION_ALLOCATOR || holds_block(cutter->audit, region->start, region->end))
        return add(cutter, area, start, end, OWNER_HEAP);

    bool is_anonymous = area->kind == AREA_ANONYMOUS || area->kind == AREA_BREAK;
    vec_push(cutter->pieces,
             (Piece){start, end, area, region, is_anonymous ? OWNER_MAPPED : owner_of_area(area)});
    return end;
}

void audit_pieces_cut(const Audit *audit, uint32_t tid, const Smaps *smaps, Pagemap *pagemap,
                      Pieces *pieces)
{
    Cutter cutter = {audit, tid, smaps, pagemap, pieces, .page_bytes = (uint64_t)getpagesize()};
    find_stack_tops(&cutter);

    size_t next = 0;
    vec_each (area, &smaps->areas) {
        for (uint64_t at = area->start; at < area->end;) {
            while (next < audit->regions.count && audit->regions.items[next].end <= at)
                next++;
            const Region *region = next < audit->regions.count ? &audit->regions.items[next] : NULL;
            if (region && region->start <= at)
                at = cut_reported(&cutter, area, at, region);
            else
                at = cut_unreported(&cutter, area, at,
                                    region ? MIN(region->start, area->end) : area->end);
        }
    }
    vec_clear(&cutter.stack_tops);
}
