/* Trace Event JSON, which Perfetto and chrome://tracing read. */
#pragma once

#include "model/selection.h"

#include <stdio.h>

/* Writes each event as it is met, clipped to the range. The selection must have no zone filter. */
void chrome_write(const Selection *selection, FILE *out);
