/* What libsonde.so forwards to the agent: for each sonde_NAME of sonde.h, a sonde_agent_NAME. The
 * two libraries may be of different releases, so this list only grows. */
#pragma once

#include <sonde.h>

// clang-format off
#define API_FUNCTIONS(DO, GIVE) \
    GIVE(SondeZone, zone_begin_named, (const char *name, const char *file, uint32_t line), (name, file, line)) \
    DO(zone_text, (const char *text), (text)) \
    DO(zone_value, (int64_t value), (value)) \
    DO(frame_mark, (const char *name), (name)) \
    DO(plot, (const char *name, double value), (name, value)) \
    DO(thread_name, (const char *name), (name)) \
    DO(fiber_enter, (const void *fiber, const char *name), (fiber, name)) \
    DO(fiber_leave, (void), ()) \
    DO(label, (const char *key, const char *value), (key, value)) \
    DO(message, (int level, const char *text), (level, text)) \
    DO(pool_alloc, (const char *pool, const void *block, size_t size), (pool, block, size)) \
    DO(pool_free, (const char *pool, const void *block), (pool, block)) \
    DO(pool_reset, (const char *pool), (pool)) \
    DO(script_push, (const char *function, const char *file, uint32_t line), (function, file, line)) \
    DO(script_line, (uint32_t line), (line)) \
    DO(script_pop, (void), ()) \
    GIVE(SondeCollector, gc_register, (const char *name), (name)) \
    DO(gc_begin, (SondeCollector collector, SondeGcSpan span), (collector, span)) \
    DO(gc_end, (SondeCollector collector, SondeGcSpan span), (collector, span)) \
    DO(gc_heap, (SondeCollector collector, size_t size), (collector, size)) \
    DO(gc_alloc, (SondeCollector collector, size_t size), (collector, size))
// clang-format on

/* libsonde.so defines this as a weak reference before it includes us. */
#ifndef API_LINKAGE
#define API_LINKAGE __attribute__((visibility("default")))
#endif

#define API_DECLARE_GIVE(Type, name, parameters, arguments) \
    API_LINKAGE Type sonde_agent_##name parameters;
#define API_DECLARE_DO(name, parameters, arguments) \
    API_DECLARE_GIVE(void, name, parameters, arguments)
API_FUNCTIONS(API_DECLARE_DO, API_DECLARE_GIVE)

/* A program calls these two directly, so they must work outside a recording too. */
API_LINKAGE SondeZone sonde_agent_zone_begin(SondeSite *site);
API_LINKAGE void sonde_agent_zone_end(SondeZone zone);

/* Not 0 in a recording. libsonde.so asks once, when it is loaded. */
API_LINKAGE int sonde_agent_is_recording(void);
