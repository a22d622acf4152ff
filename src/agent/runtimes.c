#include "agent/runtimes.h"

#include "agent/boehm.h"
#include "agent/druntime.h"
#include "agent/link.h"

/* Whoever finds it taken passes by: a runtime maps more than once. */
static atomic_bool is_examining;

static void examine(const Linked *module, bool is_mapping)
{
    bool is_druntime = druntime_is_new(module, is_mapping);
    if ((!is_druntime && !boehm_is_new(module, is_mapping)) || atomic_exchange(&is_examining, true))
        return;
    if (is_druntime && druntime_is_new(module, is_mapping))
        druntime_adopt(module);
    else if (boehm_is_new(module, is_mapping))
        boehm_adopt(module);
    is_examining = false;
}

static void examine_loaded(const Linked *module)
{
    examine(module, false);
}

void runtimes_find_loaded(void)
{
    KEEP_ERRNO;
    linkage_each(examine_loaded);
}

void runtimes_notice_map(const void *start, size_t size_bytes, const void *site)
{
    KEEP_ERRNO;
    Linked module;
    if (!agent_has_started() || !agent_link || agent_link->state == LINK_DOWN ||
        !linkage_find(site, &module))
        return;
    examine(&module, true);
    if (druntime_maps_from(site))
        druntime_notice_map(start, size_bytes);
}

void runtimes_notice_unmap(const void *start)
{
    druntime_notice_unmap(start);
}

bool runtimes_map_heap_from(const void *site)
{
    return druntime_maps_from(site) || boehm_maps_from(site);
}
