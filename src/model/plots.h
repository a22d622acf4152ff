/* The plotted values of a selection, by name. */
#pragma once

#include "model/notes.h"

typedef struct {
    const char *name;
    int64_t count;
    double min;
    double mean; /* of the values, however long each held */
    double max;
    double last;
} PlotRow;

typedef VEC(PlotRow) PlotRows;

/* In order of name. `pattern`, which may be NULL, chooses names. Values that are not finite are
 * left out, with a note. */
PlotRows plots_new(const Selection *selection, const GRegex *pattern, Notes *notes);
