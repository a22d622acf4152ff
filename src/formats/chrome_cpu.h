/* CPU samples as a chart of stacks over time, on a track for each thread.
 *
 * Perfetto ignores the format's own sample events. So a sample becomes slices, as long as its CPU
 * time and ending when it was taken, and the callers that neighbours share become one slice. */
#pragma once

#include "formats/chrome_events.h"

void chrome_cpu_write(ChromeWriter *writer);
