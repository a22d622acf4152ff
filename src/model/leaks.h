/* Judges every allocation site by how its memory grew. */
#pragma once

#include "model/growth.h"
#include "model/selection.h"
#include "model/sites.h"

typedef struct {
    SiteId id;
    const Site *site;
    Verdict verdict;
    Weight live;              /* its part of the inuse measures */
    int64_t live_count;       /* of the recorded blocks behind that */
    int64_t bytes_per_second; /* while the process was working, after the first quarter of that */
    unsigned spread;          /* see growth_spread() */
    /* Of the live blocks, if there are any. The mean is by bytes. */
    int64_t oldest_age_ns;
    int64_t mean_age_ns;
    int64_t newest_age_ns;
} Finding;

typedef VEC(Finding) Findings;

/* The most suspect first. It casts the votes for the sites' examples. */
Findings leaks_find(const Selection *selection, Sites *sites);

static inline void findings_clear(Findings *findings)
{
    vec_clear(findings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

const char *leaks_verdict_name(Verdict verdict);
