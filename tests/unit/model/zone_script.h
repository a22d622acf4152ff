/* Zones, fibers and labels in a scripted trace. A site is "name" or "name@LINE". */
#pragma once

#include "script.h"

enum {
    ZONE_MODULE = 9
};

/* Once in each segment. */
static inline void script_declare_zones(Script *script)
{
    script_write(script, TRACE_MODULE, .module = {{ZONE_MODULE}, MODULE_ZONES, "[zones]", ""});
}

static inline FrameId script_site(Script *script, const char *site)
{
    TraceTables *tables = &script->tables;
    uint32_t known_count = interner_count(&tables->frames);
    FrameId frame = trace_intern_frame(tables, (TraceFrame){{ZONE_MODULE}, g_str_hash(site)});
    if (frame.index > known_count) {
        g_auto(GStrv) parts = g_strsplit(site, "@", 2);
        TraceSymbol symbol = {frame, .function = trace_intern_string(tables, parts[0])};
        symbol.file = trace_intern_string(tables, "demo.c");
        symbol.line = parts[1] ? (uint32_t)g_ascii_strtoull(parts[1], NULL, 10) : 1;
        script_write(script, TRACE_SYMBOL, .symbol = symbol);
    }
    return frame;
}

/* A `site` of NULL ends the innermost zone. */
static inline void script_zone(Script *script, uint32_t thread, uint32_t fiber, int64_t time_ns,
                               const char *site)
{
    TraceZoneEvent event = {{thread}, fiber, time_ns, {site ? script_site(script, site).index : 0}};
    trace_write_zone_event(script->tables.writer, &event);
    script->now_ns = MAX(script->now_ns, time_ns);
}

static inline void script_label(Script *script, uint32_t thread, int64_t time_ns, const char *key,
                                const char *value)
{
    StringId name = trace_intern_string(&script->tables, key);
    script_write(script, TRACE_LABEL, .label = {{thread}, time_ns, name, value});
}

static inline void script_wait(Script *script, uint32_t thread, int64_t start_ns, int64_t end_ns)
{
    StackId stack = script_stack(script, "main;rest");
    script_write(script, TRACE_WAIT,
                 .wait = {{thread},
                          start_ns,
                          (uint64_t)(end_ns - start_ns),
                          1,
                          stack,
                          .evidence = EVIDENCE_SEEN});
}
