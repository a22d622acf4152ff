/* The one table of options, and what they set. */
#pragma once

#include "live/sections.h"
#include "model/measure.h"
#include "model/selection.h"
#include "report/report.h"

/* A verb takes the options of some groups. */
typedef enum {
    OPTIONS_EVERYWHERE = 1 << 0,
    OPTIONS_OUTPUT = 1 << 1,
    OPTIONS_RECORD = 1 << 2,
    OPTIONS_JSON = 1 << 3,
    OPTIONS_FILTER = 1 << 4,
    OPTIONS_MEASURE = 1 << 5,
    OPTIONS_ROWS = 1 << 6,
    OPTIONS_ORDER = 1 << 7,
    OPTIONS_LOG = 1 << 8,
    OPTIONS_ENTRIES = 1 << 9,
    OPTIONS_STATS = 1 << 10,
    OPTIONS_RANGE = 1 << 11, /* the times of OPTIONS_FILTER alone */
    OPTIONS_SOURCES = 1 << 12,
    OPTIONS_STACK_FILTER = 1 << 13,
    OPTIONS_VALUES = 1 << 14,
    OPTIONS_NODES = 1 << 15,
    OPTIONS_CODE = 1 << 16,
    OPTIONS_CHECK = 1 << 17,
    OPTIONS_MESSAGES = 1 << 18,
    OPTIONS_SERVE = 1 << 19,
    OPTIONS_BROWSER = 1 << 20,
    OPTIONS_WIDTH = 1 << 21,
    OPTIONS_INVERTED = 1 << 22,
    OPTIONS_TABLES = 1 << 23, /* of the verbs that only the page asks for */
    OPTIONS_BASE = 1 << 24,
    OPTIONS_FLAME = 1 << 25,
    OPTIONS_TIMELINE = 1 << 26,
    OPTIONS_LIMIT = 1 << 27,
    OPTIONS_POINTS = 1 << 28,
    OPTIONS_ZONES = 1 << 29,

    /* What every report on stacks takes. As in pprof, it may have no use for some. */
    OPTIONS_OF_STACKS = OPTIONS_OUTPUT | OPTIONS_FILTER | OPTIONS_MEASURE | OPTIONS_SOURCES |
                        OPTIONS_STACK_FILTER | OPTIONS_VALUES | OPTIONS_NODES | OPTIONS_CODE |
                        OPTIONS_ROWS | OPTIONS_ORDER | OPTIONS_BASE,
} OptionGroup;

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
    unsigned group;    /* OptionGroup bits */
    OptionType type;
    size_t offset; /* in Settings */
    const char *value_name;
    const char *help;
    int64_t least; /* for numbers, sizes and times */
    int64_t most;
} Option;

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

/* The value of an option that the shell has, for g_free. */
char *options_format(const Settings *settings, const Option *option);
