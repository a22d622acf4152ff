#include "agent/agent.h"

#include "agent/cpu_timer.h"
#include "agent/heap.h"
#include "agent/instruments.h"
#include "agent/lane.h"
#include "agent/link.h"
#include "agent/mappings.h"
#include "agent/next.h"
#include "agent/runtimes.h"
#include "agent/watch.h"
#include "agent/zones.h"
#include "channel/api.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

ChannelSettings agent_settings;
ChannelHeap agent_asked_heap;
bool agent_tracks_mappings;

enum {
    NOT_STARTED,
    STARTING,
    STARTED
};
static _Atomic int state;

static void read_settings(void)
{
    ChannelSettings settings;
    const char *text = getenv(CHANNEL_VARIABLE);
    if (!text || !channel_settings_parse(text, &settings) || !link_prepare())
        return;
    pages_list_variables();
    agent_asked_heap = settings.heap;
    agent_tracks_mappings = settings.heap != CHANNEL_HEAP_OFF && next_mmap_is_ours();
    if (!next_malloc_is_ours())
        settings.heap = CHANNEL_HEAP_OFF;
    if (settings.heap == CHANNEL_HEAP_EXACT)
        watch_everything();
    agent_settings = settings;
}

bool agent_start(void)
{
    if (likely(state == STARTED))
        return true;

    next_resolve();
    int expected = NOT_STARTED;
    if (environ && atomic_compare_exchange_strong(&state, &expected, STARTING)) {
        read_settings();
        state = STARTED;
    }
    return state == STARTED;
}

bool agent_has_started(void)
{
    return state == STARTED;
}

static void report_command(char **arguments)
{
    Lane *lane = lane_acquire(LANE_TO_BEGIN);
    if (!lane)
        return;
    ChannelCommand *command = lane_reserve(lane, sizeof *command + CHANNEL_MAX_TEXT_BYTES);
    size_t size = 0;
    for (; *arguments && size < CHANNEL_MAX_TEXT_BYTES; arguments++) {
        size_t length = strnlen(*arguments, CHANNEL_MAX_TEXT_BYTES - size - 1) + 1;
        memcpy(command->arguments + size, *arguments, length);
        size += length;
    }
    command->size_bytes = size;
    lane_publish(lane, &command->event, EVENT_COMMAND, sizeof *command + size, CHANNEL_NO_STACK);
    lane_release(lane);
}

int sonde_agent_is_recording(void)
{
    SamplerPause pause = sampler_pause();
    bool is_recording = agent_start() && link_ensure();
    if (is_recording)
        agent_link->header->uses_api = true;
    sampler_resume(pause);
    return is_recording;
}

static void before_fork(void)
{
    zones_before_fork();
    link_expect_fork(heap_report_fork());
}

static void after_fork_in_parent(void)
{
    link_expect_fork(0);
}

static void after_fork_in_child(void)
{
    KEEP_ERRNO;
    sampler_forget();
    zones_after_fork_in_child();
    if (link_ensure())
        cpu_timer_start_thread();
}

/* glibc passes a constructor the arguments of main. This must be the agent's only one: link-time
 * optimization joins several into a function that passes them nothing. */
__attribute__((constructor)) static void on_load(int argument_count, char **arguments)
{
    KEEP_ERRNO;
    SamplerPause pause = sampler_pause();
    if (agent_start() && link_ensure()) {
        if (argument_count > 0)
            report_command(arguments);
        runtimes_find_loaded();
        mappings_catch_up();
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
        annotations_start();
        pools_start();
        script_start();
        cpu_timer_start();
    }
    sampler_resume(pause);
}

/* AddressSanitizer's shared runtime aborts a program in which any library comes before it, unless
 * this tells it not to. We pass every call on to it, so the check protects nothing here. */
HOOK const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
