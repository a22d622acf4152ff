/* Picks the register set of the processor that we are built for. */
#pragma once

#if defined(__x86_64__)
#include "unwind/registers_x86_64.h"
#else
#error "Sonde has no register definitions for this processor"
#endif
