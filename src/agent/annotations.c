/* Frame marks, plots, thread names, labels and messages. The recorder keeps all their state. */
#include "agent/bequest.h"
#include "agent/instruments.h"
#include "agent/telling.h"
#include "channel/annotation_events.h"
#include "channel/api.h"

#include <pthread.h>

static THREAD_LOCAL bool has_heritage;   /* it has had a name or a label */
static THREAD_LOCAL uint64_t bequest_id; /* of its latest fork */

/* With a site, it has a stack. */
static void tell(unsigned kind, uint64_t number, const char *text, const void *site)
{
    size_t length = telling_length(text), size_bytes = sizeof(ChannelAnnotation) + length + 1;
    uint32_t slot;
    Lane *lane = telling_acquire(LANE_TO_TELL, size_bytes, site, &slot);
    if (!lane) {
        lane_count_lost(lost_annotations);
        return;
    }
    ChannelAnnotation *event = lane_reserve(lane, size_bytes);
    event->number = number;
    telling_copy(event->text, text, length);
    lane_publish(lane, &event->event, kind, size_bytes, slot);
    lane_release(lane);
}

static bool is_listening(void)
{
    return link_ensure() && !link_is_paused();
}

void sonde_agent_frame_mark(const char *name)
{
    if (is_listening())
        tell(EVENT_FRAME_MARK, 0, name, NULL);
}

void sonde_agent_plot(const char *name, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (is_listening())
        tell(EVENT_PLOT, bits, name, NULL);
}

void sonde_agent_message(int level, const char *text)
{
    bool has_stack = level > 0 && level & SONDE_WITH_STACK;
    int plain = level < 0 ? SONDE_TRACE : level & ~SONDE_WITH_STACK;
    if (is_listening())
        tell(EVENT_MESSAGE, plain > SONDE_FATAL ? SONDE_FATAL : (uint64_t)plain, text,
             has_stack ? __builtin_return_address(0) : NULL);
}

void sonde_agent_thread_name(const char *name)
{
    has_heritage = true;
    tell(EVENT_THREAD_NAME, 0, name, NULL);
}

void sonde_agent_label(const char *key, const char *value)
{
    has_heritage = true;
    size_t key_length = telling_length(key), value_length = telling_length(value);
    size_t size_bytes = sizeof(ChannelAnnotation) + key_length + value_length + 2;
    Lane *lane = lane_acquire(LANE_TO_TELL);
    if (!lane) {
        lane_count_lost(lost_annotations);
        return;
    }
    ChannelAnnotation *event = lane_reserve(lane, size_bytes);
    event->number = key_length + 1;
    telling_copy(telling_copy(event->text, key, key_length), value, value_length);
    lane_publish(lane, &event->event, (ChannelEventKind)EVENT_LABEL, size_bytes, CHANNEL_NO_STACK);
    lane_release(lane);
}

static void before_fork(void)
{
    if (has_heritage)
        bequest_id = bequest_leave(EVENT_ANNOTATIONS_BEQUEATHED);
}

static void after_fork_in_child(void)
{
    bequest_claim(EVENT_ANNOTATIONS_INHERITED, bequest_id);
}

void annotations_start(void)
{
    pthread_atfork(before_fork, NULL, after_fork_in_child);
}
