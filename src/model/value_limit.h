/* The bound on sizes and durations in a trace. */
#pragma once

#include <stdint.h>

/* Far beyond any real value, and small enough that sums and weights stay in range. */
#define VALUE_LIMIT (UINT64_C(1) << 56)
