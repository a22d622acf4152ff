/* The field numbers of profile.proto. Text is given as an index into the profile's strings, whose
 * first is empty, and other items are named by ids. */
#pragma once

typedef enum {
    PPROF_TYPE = 1,
    PPROF_SAMPLE,
    PPROF_MAPPING, /* the first is the program's */
    PPROF_LOCATION,
    PPROF_FUNCTION,
    PPROF_STRING,
    PPROF_DROP_FRAMES,
    PPROF_KEEP_FRAMES,
    PPROF_START_UNIX_NS,
    PPROF_DURATION_NS,
    PPROF_PERIOD_TYPE,
    PPROF_PERIOD,
    PPROF_COMMENTS,
    PPROF_DEFAULT_TYPE,
    PPROF_DOC_URL,
    PPROF_FIELD_END,
} PprofField;

enum {
    PPROF_TYPE_NAME = 1,
    PPROF_TYPE_UNIT,
};

enum {
    PPROF_SAMPLE_LOCATIONS = 1, /* innermost first */
    PPROF_SAMPLE_VALUES,        /* one of each type */
    PPROF_SAMPLE_LABEL,
};

enum {
    PPROF_LABEL_KEY = 1,
    PPROF_LABEL_TEXT,
    PPROF_LABEL_NUMBER,
    PPROF_LABEL_UNIT,
};

enum {
    PPROF_MAPPING_ID = 1,
    PPROF_MAPPING_START,
    PPROF_MAPPING_LIMIT,
    PPROF_MAPPING_FILE_OFFSET,
    PPROF_MAPPING_PATH,
    PPROF_MAPPING_BUILD_ID,
    PPROF_MAPPING_HAS_FUNCTIONS, /* these four are in the order of MappingFlag's bits */
    PPROF_MAPPING_HAS_FILES,
    PPROF_MAPPING_HAS_LINES,
    PPROF_MAPPING_HAS_INLINES,
};

enum {
    PPROF_LOCATION_ID = 1,
    PPROF_LOCATION_MAPPING,
    PPROF_LOCATION_ADDRESS,
    PPROF_LOCATION_LINE, /* innermost first */
    PPROF_LOCATION_IS_FOLDED,
};

enum {
    PPROF_LINE_FUNCTION = 1,
    PPROF_LINE_NUMBER,
    PPROF_LINE_COLUMN,
};

enum {
    PPROF_FUNCTION_ID = 1,
    PPROF_FUNCTION_NAME,
    PPROF_FUNCTION_SYSTEM_NAME,
    PPROF_FUNCTION_FILE,
    PPROF_FUNCTION_START_LINE,
};
