#include "agent/zones.h"

#include "agent/bequest.h"
#include "agent/lane.h"
#include "agent/zone_memory.h"
#include "agent/zone_ring.h"
#include "channel/api.h"
#include "channel/stamp.h"

_Static_assert(ZONE_MAX_TEXT_BYTES == SONDE_MAX_TEXT_BYTES, "as sonde.h promises");

/* A site's `state` has the upper part of its begins' words below this bit. Above is the epoch in
 * which it was copied, so a child copies it again. Threads that race each make a valid copy. */
enum {
    EPOCH_SHIFT = 32
};

static THREAD_LOCAL uint64_t bequest;

/* Whether this process, or one that it was forked from, has had a zone or a fiber. */
static atomic_bool is_in_use;

static uint64_t send_message(const ZoneMessage *message)
{
    if (unlikely(!is_in_use))
        is_in_use = true;
    return zone_ring_send(message);
}

/* A dropped zone still gets a token, so that its notes are not taken for those of its parent. */
static SondeZone begin(const ZoneMessage *message)
{
    uint64_t token = send_message(message);
    if (likely(token) || !link_is_open())
        return token;
    lane_count_lost(lost_zones);
    return (uint64_t)ZONE_SOURCE_DROPPED << ZONE_SOURCE_SHIFT | zone_writer.dropped_depth++;
}

SondeZone sonde_agent_zone_begin_named(const char *name, const char *file, uint32_t line)
{
    return begin(&(ZoneMessage){ZONE_BEGIN_NAMED, .number = line, .text = name, .file = file});
}

static bool find_site(SondeSite *site, uint32_t *place)
{
    if (!link_ensure() || !zone_memory_open())
        return false;
    uint64_t state = __atomic_load_n(&site->state, __ATOMIC_ACQUIRE);
    *place = zone_argument(state << ZONE_ARGUMENT_SHIFT);
    if (state >> EPOCH_SHIFT == zone_memory_epoch())
        return true;
    if (!zone_memory_add_site(site->name, site->file, site->line, place))
        return false;
    state = (uint64_t)zone_memory_epoch() << EPOCH_SHIFT |
            zone_word(ZONE_BEGIN, *place, 0) >> ZONE_ARGUMENT_SHIFT;
    __atomic_store_n(&site->state, state, __ATOMIC_RELEASE);
    return true;
}

__attribute__((noinline)) static SondeZone begin_slowly(SondeSite *site)
{
    uint32_t place;
    if (!find_site(site, &place))
        return sonde_agent_zone_begin_named(site->name, site->file, site->line);
    return begin(&(ZoneMessage){ZONE_BEGIN, .site = place});
}

SondeZone sonde_agent_zone_begin(SondeSite *site)
{
    uint64_t state = __atomic_load_n(&site->state, __ATOMIC_ACQUIRE), head;
    if (unlikely(state >> EPOCH_SHIFT != zone_writer.epoch) || !zone_ring_enter(&head))
        return begin_slowly(site);
    uint64_t token = zone_writer.source | (uint32_t)head;
    zone_ring_leave(head, state << ZONE_ARGUMENT_SHIFT | token, counter_read());
    return token;
}

__attribute__((noinline)) static void end_slowly(uint64_t token)
{
    if (token >> ZONE_SOURCE_SHIFT == ZONE_SOURCE_DROPPED) {
        if ((uint32_t)token < zone_writer.dropped_depth)
            zone_writer.dropped_depth = (uint32_t)token;
    } else if (token && !send_message(&(ZoneMessage){ZONE_END, .token = token})) {
        lane_count_lost(lost_zones);
    }
}

void sonde_agent_zone_end(SondeZone zone)
{
    uint64_t head;
    if (likely(zone_ring_enter(&head)))
        zone_ring_leave(head, zone & ZONE_TOKEN_MASK, counter_read());
    else
        end_slowly(zone & ZONE_TOKEN_MASK);
}

static void attach(const ZoneMessage *message)
{
    if (zone_writer.dropped_depth || !send_message(message))
        lane_count_lost(lost_annotations);
}

void sonde_agent_zone_text(const char *text)
{
    attach(&(ZoneMessage){ZONE_TEXT, .text = text});
}

void sonde_agent_zone_value(int64_t value)
{
    attach(&(ZoneMessage){ZONE_VALUE, .number = (uint64_t)value});
}

void sonde_agent_fiber_enter(const void *fiber, const char *name)
{
    zone_writer.fiber = fiber;
    if (!send_message(&(ZoneMessage){ZONE_FIBER, .number = (uintptr_t)fiber, .text = name}))
        lane_count_lost(lost_annotations);
}

void sonde_agent_fiber_leave(void)
{
    sonde_agent_fiber_enter(NULL, NULL);
}

void zones_before_fork(void)
{
    bequest = is_in_use ? bequest_leave(EVENT_ZONES_LEFT) : 0;
}

void zones_after_fork_in_child(void)
{
    zone_writer.claim_delay = 0;
    if (!is_in_use || !link_ensure())
        return;
    zone_memory_open(); /* lets go of the parent's */
    bequest_claim(EVENT_ZONES_CLAIMED, bequest);
}
