/* Finds when the heap was largest. */
#pragma once

#include "model/selection.h"

/* The first moment in the range at which the selected running processes held the most bytes in
 * sum, whichever thread allocated them and whenever. False if they held none. */
bool peak_find(const Selection *selection, int64_t *peak_ns);
