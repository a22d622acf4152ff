/* What makes two places in the code one row of a report. */
#pragma once

typedef enum {
    GRANULARITY_FUNCTIONS,
    GRANULARITY_FILE_FUNCTIONS, /* functions, kept apart by their file */
    GRANULARITY_FILES,
    GRANULARITY_LINES,
    GRANULARITY_ADDRESSES,
} Granularity;
