#include "agent/zone_memory.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Unlike the Link, these survive a fork. */
static char *view;
static size_t view_bytes;
static uint32_t epoch;

/* We keep no descriptor, but given a length of 0, mremap maps more of the file behind a shared
 * page. A child's view replaces its parent's in place, as the lanes do. */
static ZoneMemory *map_view(void)
{
    KEEP_ERRNO;
    size_t page_bytes = (size_t)getpagesize();
    size_t size = page_bytes + zone_memory_size(agent_link->shape);
    char *last_page = (char *)agent_link->header + channel_size(agent_link->shape) - page_bytes;
    if (view && size != view_bytes) {
        syscall(SYS_munmap, view, view_bytes);
        view = NULL;
    }
    if (!agent_link->shape.zone_ring_count)
        return NULL;

    long mapped =
        syscall(SYS_mremap, last_page, 0L, size, MREMAP_MAYMOVE | (view ? MREMAP_FIXED : 0), view);
    view = mapped == -1 ? NULL : (char *)mapped;
    view_bytes = size;
    return view ? (ZoneMemory *)(view + page_bytes) : NULL;
}

ZoneMemory *zone_memory_open(void)
{
    LinkZones *zones = &agent_link->zones;
    if (unlikely(!zones->is_tried) && !atomic_exchange(&zones->is_tried, true)) {
        epoch++;
        zones->memory = map_view();
    }
    return zones->memory;
}

uint32_t zone_memory_epoch(void)
{
    return epoch;
}

/* Asking the kernel needs no hook at a thread's end, so its last destructor may still have zones.
 */
int zone_memory_claim_ring(void)
{
    KEEP_ERRNO;
    long pid = syscall(SYS_getpid);
    uint32_t tid = (uint32_t)syscall(SYS_gettid);
    for (uint32_t i = 0; i < agent_link->shape.zone_ring_count; i++) {
        _Atomic uint32_t *owner = &agent_link->zones.rings[i].owner_tid;
        uint32_t seen = *owner;
        bool is_free =
            !seen || seen == tid || (syscall(SYS_tgkill, pid, seen, 0) != 0 && errno == ESRCH);
        if (!is_free || !atomic_compare_exchange_strong(owner, &seen, tid))
            continue;
        _Atomic uint32_t *used = &agent_link->header->zone_rings_used;
        for (uint32_t count = *used; count <= i;)
            atomic_compare_exchange_weak(used, &count, i + 1);
        return (int)i;
    }
    return -1;
}

ZoneDetail zone_detail_of(uint64_t number, const char *text, const char *file)
{
    return (ZoneDetail){number, text ? (uint32_t)strnlen(text, ZONE_MAX_TEXT_BYTES) : 0,
                        file ? (uint32_t)strnlen(file, ZONE_MAX_TEXT_BYTES) : 0};
}

void zone_detail_write(void *to, const ZoneDetail *detail, const char *text, const char *file)
{
    char *at = mempcpy(to, detail, sizeof *detail);
    if (text)
        at = mempcpy(at, text, detail->text_bytes);
    if (file)
        memcpy(at, file, detail->file_bytes);
}

bool zone_memory_add_site(const char *name, const char *file, uint32_t line, uint32_t *place)
{
    LinkZones *zones = &agent_link->zones;
    ZoneDetail detail = zone_detail_of(line, name, file);
    uint32_t units = (uint32_t)zone_slots_for(zone_detail_size(&detail));
    *place = zones->site_units;
    do {
        if (*place + units > ZONE_SITE_UNITS)
            return false;
    } while (!atomic_compare_exchange_weak(&zones->site_units, place, *place + units));
    zone_detail_write(&zones->memory->sites[*place], &detail, name, file);
    return true;
}
