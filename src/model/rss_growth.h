/* Whether a process's RSS rose after its start-up, and in what shape. See also rss_cause.h. */
#pragma once

#include "model/memory_accounts.h"

typedef enum {
    RISE_NONE,
    RISE_STEP,     /* at once, or between too few readings to show a shape */
    RISE_LEVELLED, /* gradually, and no more in the last quarter of the time */
    RISE_ONGOING,
} Rise;

/* With RISE_NONE the rest is zero. */
typedef struct {
    Rise rise;
    MemoryLevel from;
    MemoryLevel to;
    bool lasts; /* it went on past half of the time */
    uint32_t threads_from;
    uint32_t threads_to;
    int64_t program_start_ns;
    int64_t settled_ns; /* the end of its start-up, which may be before the range */
} RssGrowth;

RssGrowth rss_growth_find(const Selection *selection, const Process *process);

/* Whether the reading caught the program as it freed its heap on the way out, which looks like
 * fragmentation and is none. */
bool rss_growth_is_clearing_up(const Process *process, const Audit *audit);

static inline int64_t rss_growth_bytes(const RssGrowth *growth)
{
    return growth->to.rss_bytes - growth->from.rss_bytes;
}

static inline bool rss_reaches(int64_t part_bytes, int64_t whole_bytes, int percent)
{
    return 100.0 * (double)part_bytes >= (double)percent * (double)whole_bytes;
}
