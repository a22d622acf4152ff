#include "record/pagemap.h"

#include <fcntl.h>
#include <unistd.h>

/* The kernel's Documentation/admin-guide/mm/pagemap.rst has these. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

enum {
    LEAST_ENTRIES = 64, /* they cost about as much as the system call */
    MOST_ENTRIES = 4096,
};

struct Pagemap {
    int fd;
    uint64_t page_bytes;
    uint64_t first_page;
    uint64_t count;
    uint64_t entries[MOST_ENTRIES];
};

Pagemap *pagemap_open(uint32_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/pagemap", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Pagemap *pagemap = g_new0(Pagemap, 1);
    pagemap->fd = fd;
    pagemap->page_bytes = (uint64_t)getpagesize();
    return pagemap;
}

void pagemap_free(Pagemap *pagemap)
{
    close(pagemap->fd);
    g_free(pagemap);
}

static bool load(Pagemap *pagemap, uint64_t page, uint64_t wanted)
{
    ssize_t size = pread(pagemap->fd, pagemap->entries,
                         CLAMP(wanted, LEAST_ENTRIES, MOST_ENTRIES) * sizeof(uint64_t),
                         (off_t)(page * sizeof(uint64_t)));
    pagemap->first_page = page;
    pagemap->count = (uint64_t)MAX(size, 0) / sizeof(uint64_t);
    return pagemap->count;
}

/* A page that was only ever read is the kernel's shared page of zeroes, which is present but not
 * part of RSS. It can be told apart where no other page is shared. */
static uint64_t count_bytes(Pagemap *pagemap, const Area *area, uint64_t start, uint64_t end)
{
    uint64_t needed = PAGE_PRESENT | (area->has_shared_pages ? 0 : PAGE_EXCLUSIVE);
    uint64_t page_bytes = pagemap->page_bytes, resident_bytes = 0;
    for (uint64_t page = start / page_bytes; start < end; page++) {
        if (page - pagemap->first_page >= pagemap->count &&
            !load(pagemap, page, (end - start) / page_bytes + 2))
            break;
        uint64_t stop = MIN((page + 1) * page_bytes, end);
        if ((pagemap->entries[page - pagemap->first_page] & needed) == needed)
            resident_bytes += stop - start;
        start = stop;
    }
    return resident_bytes;
}

uint64_t pagemap_resident_bytes(Pagemap *pagemap, const Area *area, uint64_t start, uint64_t end)
{
    uint64_t area_bytes = area->end - area->start;
    if (!area->rss_bytes || area->rss_bytes >= area_bytes)
        return area->rss_bytes ? end - start : 0;
    if (end - start <= area_bytes / 2)
        return MIN(count_bytes(pagemap, area, start, end), area->rss_bytes);

    uint64_t outside_bytes =
        count_bytes(pagemap, area, area->start, start) + count_bytes(pagemap, area, end, area->end);
    return MIN(area->rss_bytes - MIN(outside_bytes, area->rss_bytes), end - start);
}

bool pagemap_is_current(const Pagemap *pagemap)
{
    uint64_t entry;
    return pread(pagemap->fd, &entry, sizeof entry, 0) == sizeof entry;
}
