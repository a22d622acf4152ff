/* The stretches in which `sonde ctl` had paused a recording. */
#pragma once

#include "model/recording.h"

/* How much of the time from `from_ns` to `to_ns` they cover. */
int64_t pauses_total_ns(const Recording *recording, int64_t from_ns, int64_t to_ns);
