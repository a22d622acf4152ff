#pragma once

#include "model/recording.h"
#include "model/time_set.h"

/* When the recording was paused. The caller clears it. */
TimeSet pause_times_new(const Recording *recording);
