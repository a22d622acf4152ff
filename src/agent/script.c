#include "agent/script.h"

#include "agent/bequest.h"
#include "agent/instruments.h"
#include "agent/stack.h"
#include "channel/api.h"

#include <pthread.h>
#include <string.h>

THREAD_LOCAL uint32_t script_depth;
static THREAD_LOCAL bool has_lost_event;
static THREAD_LOCAL uint64_t bequest;

static size_t copy_text(char *to, const char *text)
{
    size_t length = text ? strnlen(text, CHANNEL_SCRIPT_TEXT_BYTES - 1) : 0;
    memcpy(to, text ? text : "", length);
    to[length] = '\0';
    return length + 1;
}

void script_write_function(Lane *lane, ChannelScriptKind kind, uint64_t id,
                           const RuntimeFunction *function, uint32_t slot)
{
    ChannelScriptFunction *event =
        lane_reserve(lane, sizeof *event + (size_t)2 * CHANNEL_SCRIPT_TEXT_BYTES);
    event->id = id;
    event->line = function->line;
    event->is_lua_file = function->is_lua_file;
    size_t size = copy_text(event->text, function->name);
    size += copy_text(event->text + size, function->file);
    lane_publish(lane, &event->event, (ChannelEventKind)kind, sizeof *event + size, slot);
}

static void write_number(Lane *lane, ChannelScriptKind kind, uint64_t number)
{
    ChannelScriptNumber *event = lane_reserve(lane, sizeof *event);
    event->number = number;
    lane_publish(lane, &event->event, (ChannelEventKind)kind, sizeof *event, CHANNEL_NO_STACK);
}

static Lane *acquire(void)
{
    Lane *lane = lane_acquire(LANE_TO_TELL);
    if (lane && unlikely(has_lost_event))
        write_number(lane, EVENT_SCRIPT_RESET, 0);
    has_lost_event = !lane;
    return lane;
}

static void tell(ChannelScriptKind kind, uint64_t number)
{
    Lane *lane = acquire();
    if (lane) {
        write_number(lane, kind, number);
        lane_release(lane);
    }
}

void sonde_agent_script_push(const char *function, const char *file, uint32_t line)
{
    script_depth += script_depth < UINT32_MAX;
    Lane *lane = acquire();
    if (!lane)
        return;
    uint32_t slot = stack_report_native(lane, __builtin_return_address(0));
    if (lane_has_room_for_large(lane))
        script_write_function(lane, EVENT_SCRIPT_PUSH, 0,
                              &(RuntimeFunction){function, file, line, false}, slot);
    else
        has_lost_event = true;
    lane_release(lane);
}

void sonde_agent_script_line(uint32_t line)
{
    if (script_depth)
        tell(EVENT_SCRIPT_LINE, line);
}

void sonde_agent_script_pop(void)
{
    if (!script_depth)
        return;
    tell(EVENT_SCRIPT_POP, 0);
    script_depth--;
}

/* After a lost event, the frames that the recorder has are not the thread's. */
static void before_fork(void)
{
    bequest = script_depth && !has_lost_event ? bequest_leave(EVENT_SCRIPT_LEFT) : 0;
}

static void after_fork_in_child(void)
{
    bequest_claim(EVENT_SCRIPT_CLAIMED, bequest);
}

void script_start(void)
{
    pthread_atfork(before_fork, NULL, after_fork_in_child);
}
