/* How the live bytes of allocation sites changed over a range. */
#pragma once

#include "model/selection.h"
#include "model/sites.h"

/* For each of `count` sites in turn, what it held at the ends of `step_count` equal steps. It has
 * the blocks that the range allocated, so a child's inherited ones count once. For g_free. */
int64_t *site_history_new(const Selection *selection, Sites *sites, const SiteId *ids, size_t count,
                          size_t step_count);
