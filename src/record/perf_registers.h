/* Picks the sampled registers of the processor that we are built for. */
#pragma once

#if defined(__x86_64__)
#include "record/perf_registers_x86_64.h"
#else
#error "Sonde cannot read the sampled registers of this processor"
#endif
