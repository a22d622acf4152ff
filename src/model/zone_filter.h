/* When threads were inside the zones of one name. */
#pragma once

#include "model/recording.h"
#include "model/time_set.h"

/* A set for each thread, and the caller's to free. A thread is inside a fiber's zone only while it
 * runs that fiber. Fails, and lists the names that there are, if no zone has this one. */
TimeSet *zone_filter_new(const Recording *recording, const char *name, GError **error);

void zone_filter_free(TimeSet *sets, size_t thread_count);
