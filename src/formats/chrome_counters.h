/* The levels of each process as counters: its plots, resident memory, ledger and heap. */
#pragma once

#include "formats/chrome_events.h"

void chrome_counters_write(ChromeWriter *writer);
