/* A process's RSS over time, as bars that show what it was made of. */
#pragma once

#include "model/selection.h"

#include <stdio.h>

/* It fits 80 columns, and prints nothing if the range has no reading. */
void memory_chart_print(const Selection *selection, const MemoryHistory *history, FILE *out);
