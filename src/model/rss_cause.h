/* What a rise of RSS is made of. It says no more than the readings and the samples can show. */
#pragma once

#include "model/rss_growth.h"

typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_ANONYMOUS, /* neither files nor shared memory */
    CAUSE_HEAP,      /* live or free: the samples are too few to tell */
    CAUSE_ROW,
} CauseKind;

typedef struct {
    CauseKind kind;
    LedgerRow row;      /* with CAUSE_ROW, the one that gained most */
    const Audit *audit; /* the later of the two that span the rise; NULL if none do */
    MemoryLevel from;   /* with an audit, the first of those two */
    const Site *site;   /* what gained most of the row, or pins it; may be NULL */
    SiteId site_id;
    Estimate site_bytes;
    bool is_bounded; /* it is pages of files, or of blocks from start-up, coming into use */
} RssCause;

/* There must be a rise. */
RssCause rss_cause_find(const RssGrowth *growth, const Selection *selection, const Process *process,
                        Sites *sites);

static inline bool rss_cause_is(const RssCause *cause, LedgerRow row)
{
    return cause->kind == CAUSE_ROW && cause->row == row;
}

static inline bool rss_cause_may_be_blocks(const RssCause *cause)
{
    return cause->kind != CAUSE_ROW || cause->row == LEDGER_HEAP_LIVE;
}
