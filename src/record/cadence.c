#include "record/cadence.h"

#include "record/record.h"

enum {
    ZONES_PAUSE_MS = 1,
    EXACT_PAUSE_MS = 4,
    BUSY_PAUSE_MS = 25,
    QUIET_PAUSE_MS = 100,
    LONG_PAUSE_MS = 250,
    FRUGAL_PAUSE_MS = 400, /* even at its longest, a chunk is written within a second */

    QUIET_AFTER_MS = 1000,
    GROWTH_PARTS = 10, /* a sleep is this part of the time in which it has been growing */
    WAKING_HZ = 500,   /* from here on, a busy thread's samples wake us in about a busy pause */
};

static int quiet_pause_ms(const Cadence *cadence, const Session *session, const AgentSource *agents)
{
    const TraceSettings *settings = &session->settings;
    bool fills_fast = settings->heap_mode == HEAP_MODE_EXACT ||
                      (settings->heap_mode == HEAP_MODE_SAMPLED &&
                       settings->heap_interval_bytes < RECORD_DEFAULT_HEAP_INTERVAL_BYTES) ||
                      (agents && agent_source_has_api_users(agents));
    if (fills_fast)
        return BUSY_PAUSE_MS;
    if (cadence->is_frugal)
        return FRUGAL_PAUSE_MS;
    bool is_woken = session->kernel_reports_tasks && settings->frequency_hz >= WAKING_HZ;
    return is_woken ? LONG_PAUSE_MS : QUIET_PAUSE_MS;
}

static double longest_pause_ms(const Cadence *cadence, const Session *session,
                               const AgentSource *agents)
{
    if (agents && agent_source_expects_zones(agents))
        return ZONES_PAUSE_MS;
    bool is_exact = session->settings.heap_mode == HEAP_MODE_EXACT;
    bool ignores_events = cadence->is_frugal && !is_exact;
    int64_t now_ns = session->journal.time.horizon_ns;
    int64_t grown_ms = ignores_events
                           ? now_ns / NS_PER_MS
                           : (now_ns - cadence->last_event_ns) / NS_PER_MS - QUIET_AFTER_MS;
    int64_t pause_ms = MAX(grown_ms / GROWTH_PARTS, is_exact ? EXACT_PAUSE_MS : BUSY_PAUSE_MS);
    pause_ms = MIN(pause_ms, quiet_pause_ms(cadence, session, agents));
    /* Frugal looks at waits come with the rounds, and must not fall into step with the program. */
    return (double)pause_ms * (ignores_events ? g_random_double_range(0.6, 1.4) : 1);
}

int cadence_choose_pause_ms(Cadence *cadence, const Session *session, const AgentSource *agents,
                            double fill, bool has_events)
{
    const Timebase *time = &session->journal.time;
    if (has_events)
        cadence->last_event_ns = time->horizon_ns;
    double round_ms = (double)(time->horizon_ns - time->round_start_ns) / NS_PER_MS;
    double longest_ms = longest_pause_ms(cadence, session, agents);
    longest_ms = MIN(longest_ms, 2 * cadence->pause_ms + 1);
    double wanted_ms = fill > 0 ? round_ms / 8 / fill : longest_ms;
    return cadence->pause_ms = fill > 0.25 ? 0 : (int)CLAMP(wanted_ms, 1, longest_ms);
}
