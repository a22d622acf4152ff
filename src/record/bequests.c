#include "record/bequests.h"

#include "base/units.h"
#include "record/agent_events.h"

enum {
    MAX_WAITING = 1024
};
static const int64_t PATIENCE_NS = 5 * NS_PER_SECOND;

static void *take(Bequests *bequests, Bequest *bequest)
{
    void *estate = bequest->estate;
    size_t later_count = (size_t)(vec_last(&bequests->waiting) - bequest);
    memmove(bequest, bequest + 1, later_count * sizeof *bequest);
    bequests->waiting.count--;
    return estate;
}

static void drop_oldest(Bequests *bequests)
{
    bequests->free_estate(take(bequests, bequests->waiting.items));
}

bool bequests_leave(Bequests *bequests, const AgentEvent *event, void *estate)
{
    ChannelFork fork;
    if (!agent_event_copy(event, &fork, sizeof fork)) {
        bequests->free_estate(estate);
        return false;
    }
    if (bequests->waiting.count == MAX_WAITING)
        drop_oldest(bequests);
    vec_push(&bequests->waiting, (Bequest){fork.fork_id, event->time_ns, estate});
    return true;
}

void *bequests_claim(Bequests *bequests, const AgentEvent *event)
{
    ChannelFork fork;
    if (!agent_event_copy(event, &fork, sizeof fork))
        return NULL;
    vec_each (bequest, &bequests->waiting) {
        if (bequest->id == fork.fork_id)
            return take(bequests, bequest);
    }
    return NULL;
}

void bequests_expire(Bequests *bequests, int64_t now_ns)
{
    while (bequests->waiting.count && bequests->waiting.items->time_ns + PATIENCE_NS < now_ns)
        drop_oldest(bequests);
}

void bequests_clear(Bequests *bequests)
{
    vec_each (bequest, &bequests->waiting)
        bequests->free_estate(bequest->estate);
    vec_clear(&bequests->waiting);
}
