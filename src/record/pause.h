/* While a recording is paused it takes no CPU samples, waits or new blocks. It still follows tasks,
 * mappings, frees and memory, so that what comes afterwards is named and counted rightly. */
#pragma once

#include "record/pump.h"

/* Takes effect at the horizon, so it must follow a round. Does nothing if that is the state. */
void pause_set(Pump *pump, bool paused);

/* Called after each round. */
void pause_run(Pump *pump);
