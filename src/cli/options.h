/* The one table of options, and what they set. */
#pragma once

#include "live/sections.h"
#include "model/measure.h"
#include "model/selection.h"
#include "report/report.h"

/* A verb takes the options of some groups. There is room for 64. */
typedef uint64_t OptionGroups;

enum {
    OPTIONS_EVERYWHERE = UINT64_C(1) << 0,
    OPTIONS_OUTPUT = UINT64_C(1) << 1,
    OPTIONS_RECORD = UINT64_C(1) << 2,
    OPTIONS_JSON = UINT64_C(1) << 3,
    OPTIONS_FILTER = UINT64_C(1) << 4,
    OPTIONS_MEASURE = UINT64_C(1) << 5,
    OPTIONS_ROWS = UINT64_C(1) << 6,
    OPTIONS_ORDER = UINT64_C(1) << 7,
    OPTIONS_LOG = UINT64_C(1) << 8,
    OPTIONS_ENTRIES = UINT64_C(1) << 9,
    OPTIONS_STATS = UINT64_C(1) << 10,
    OPTIONS_RANGE = UINT64_C(1) << 11, /* the times of OPTIONS_FILTER alone */
    OPTIONS_SOURCES = UINT64_C(1) << 12,
    OPTIONS_STACK_FILTER = UINT64_C(1) << 13,
    OPTIONS_VALUES = UINT64_C(1) << 14,
    OPTIONS_NODES = UINT64_C(1) << 15,
    OPTIONS_CODE = UINT64_C(1) << 16,
    OPTIONS_CHECK = UINT64_C(1) << 17,
    OPTIONS_MESSAGES = UINT64_C(1) << 18,
    OPTIONS_SERVE = UINT64_C(1) << 19,
    OPTIONS_BROWSER = UINT64_C(1) << 20,
    OPTIONS_WIDTH = UINT64_C(1) << 21,
    OPTIONS_INVERTED = UINT64_C(1) << 22,
    OPTIONS_TABLES = UINT64_C(1) << 23, /* of the verbs that only the page asks for */
    OPTIONS_BASE = UINT64_C(1) << 24,
    OPTIONS_FLAME = UINT64_C(1) << 25,
    OPTIONS_TIMELINE = UINT64_C(1) << 26,
    OPTIONS_LIMIT = UINT64_C(1) << 27,
    OPTIONS_POINTS = UINT64_C(1) << 28,
    OPTIONS_ZONES = UINT64_C(1) << 29,
    OPTIONS_URL = UINT64_C(1) << 30,

    /* What every report on stacks takes. As in pprof, it may have no use for some. */
    OPTIONS_OF_TRACES = OPTIONS_OUTPUT | OPTIONS_URL | OPTIONS_FILTER | OPTIONS_JSON,
    OPTIONS_OF_STACKS = OPTIONS_OUTPUT | OPTIONS_URL | OPTIONS_FILTER | OPTIONS_MEASURE |
                        OPTIONS_SOURCES | OPTIONS_STACK_FILTER | OPTIONS_VALUES | OPTIONS_NODES |
                        OPTIONS_CODE | OPTIONS_ROWS | OPTIONS_ORDER | OPTIONS_BASE,
};

typedef VEC(const char *) TextList;

/* As pprof's options of these names. Text may be NULL. */
typedef struct {
    TextList bases;
    TextList diff_bases;
    const char *symbolize;
    const char *build_id;
    const char *comment;
    int64_t seconds_ns; /* 0 if not given, as is the next */
    int64_t timeout_ns;
    const char *tls_cert;
    const char *tls_key;
    const char *tls_ca;
} SourceOptions;

#define COMPARISON_NOT_GIVEN INT64_C(-1)

/* How one report uses the base. With a range and no base, the sources are their own. */
typedef struct {
    int64_t from_ns; /* either may be COMPARISON_NOT_GIVEN */
    int64_t to_ns;
    bool ignores_bases;
    bool normalizes;
} Comparison;

#define COMPARISON_NONE ((Comparison){COMPARISON_NOT_GIVEN, COMPARISON_NOT_GIVEN, false, false})

typedef struct {
    const char *address; /* NULL if it was not given */
    bool is_open;
    TextList hosts;
    bool opens_no_browser;
} ServeOptions;

/* Text may be NULL. */
typedef struct {
    const char *url;
    const char *service;
    TextList labels;
    int64_t interval_ns; /* 0 for the default */
} PushOptions;

/* Its text is borrowed from the arguments. */
typedef struct {
    bool help;
    bool version;
    const char *output;

    const char *preset; /* NULL if not given, as is the next */
    const char *sampler;
    int64_t frequency_hz;
    HeapMode heap_mode;
    int64_t heap_interval_bytes;
    int64_t segment_bytes;
    const char *rotate;
    int64_t keep_count;
    int64_t last_ns;
    bool records_waits;
    bool records_lua;
    int64_t duration_ns;
    int64_t memory_interval_ns;
    int64_t memory_limit_bytes;
    StatsInterval stats_interval;
    const char *stats_options;
    const char *stats_output;
    bool quiet;

    SourceOptions source;
    Comparison comparison;
    ServeOptions serve;
    PushOptions push;
    const char *sample_index; /* NULL for the default */
    StackFilter stack_filter;
    bool hides_external;
    bool no_inlines;
    bool relative_percentages;
    bool trims;
    double max_growth; /* as a fraction */
    Filter filter;     /* its pid is also the one that `record` attaches to */
    ReportOptions report;
} Settings;

typedef enum {
    OPTION_FLAG,
    OPTION_SWITCH, /* a flag that takes on or off */
    OPTION_TEXT,
    OPTION_NUMBER,
    OPTION_SIZE,
    OPTION_TIME,
    OPTION_PATTERN, /* text that may be empty */
    OPTION_LIST,    /* text that may be given several times */
    OPTION_REAL,
    OPTION_PERCENT,
    OPTION_SHORTCUT, /* a flag that stands for what its `value_name` sets, as NAME=VALUE,… */
    OPTION_GRANULARITY,
    OPTION_SORT,
    OPTION_HEAP_MODE,
    OPTION_ENTRY_MODE,
    OPTION_INTERVAL, /* a time or a size */
    OPTION_SECTIONS,
    OPTION_LEVEL,
    OPTION_MESSAGE_SOURCE,
} OptionType;

typedef struct {
    const char *name;
    const char *alias; /* may be NULL */
    OptionGroups group;
    OptionType type;
    size_t offset; /* in Settings */
    const char *value_name;
    const char *help;
    int64_t least; /* for numbers, sizes and times */
    int64_t most;
} Option;

typedef struct {
    const Option *option;
    const char *value; /* NULL for a flag without one */
} GivenOption;

/* Ends in one without a name. */
extern const Option OPTIONS[];

Settings options_defaults(void);
void options_clear(Settings *settings);

/* Takes `-` and `_` for the same. NULL if there is none. */
const Option *options_find(const char *name);

static inline bool options_is_flag(const Option *option)
{
    return option->type == OPTION_FLAG || option->type == OPTION_SHORTCUT;
}

/* A flag's value may be NULL. */
bool options_set(Settings *settings, const Option *option, const char *value, GError **error);

/* What a shortcut stands for, as a GArray of GivenOption. Their text is never freed. */
GArray *options_expand(const Option *shortcut);

/* Fails if options contradict each other, whatever the verb. */
bool options_check(const Settings *settings, GError **error);

/* The value of an option that the shell has, for g_free. */
char *options_format(const Settings *settings, const Option *option);
