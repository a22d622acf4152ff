#include "agent/bequest.h"

#include "agent/lane.h"

static uint64_t tell(unsigned kind, uint64_t id)
{
    Lane *lane = lane_acquire(LANE_TO_END);
    if (!lane)
        return 0;
    id = id ? id : lane->stamp << 22 ^ lane->tid;
    ChannelFork *event = lane_reserve(lane, sizeof *event);
    event->fork_id = id;
    lane_publish(lane, &event->event, kind, sizeof *event, CHANNEL_NO_STACK);
    lane_release(lane);
    return id;
}

uint64_t bequest_mark_fork(unsigned kind)
{
    return tell(kind, 0);
}

uint64_t bequest_leave(unsigned kind)
{
    uint64_t id = bequest_mark_fork(kind);
    if (!id)
        lane_count_lost(lost_annotations);
    return id;
}

void bequest_claim(unsigned kind, uint64_t id)
{
    if (id && !tell(kind, id))
        lane_count_lost(lost_annotations);
}
