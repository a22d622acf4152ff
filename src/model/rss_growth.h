/* Whether a process's RSS rose after its start-up, and what the rise is made of. */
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

    /* These are set by rss_growth_explain(). */
    const Audit *audit; /* NULL if none shows the rise, and then the rest is zero */
    LedgerRow row;      /* the one that gained most */
    int64_t row_gain_bytes;
    const Site *site; /* what made most of that gain, or pins it; may be NULL */
    int64_t site_bytes;
    bool is_bounded; /* it is pages of files, or of blocks from start-up, coming into use */
} RssGrowth;

RssGrowth rss_growth_find(const Selection *selection, const Process *process);

/* A rise that is the profiler's own becomes RISE_NONE. */
void rss_growth_explain(RssGrowth *growth, const Selection *selection, const Process *process,
                        Sites *sites);

/* Whether the reading caught the program as it freed its heap on the way out, which looks like
 * fragmentation and is none. */
bool rss_growth_is_clearing_up(const Process *process, const Audit *audit);

static inline int64_t rss_growth_bytes(const RssGrowth *growth)
{
    return growth->to.rss_bytes - growth->from.rss_bytes;
}
