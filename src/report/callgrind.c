/* The format is in Valgrind's manual, under "Callgrind Format Specification". Its readers add three
 * rules. A call with a count of 0 is taken for the caller's own cost, so each has a count of 1. An
 * empty name cannot be compressed, so it is "???". And they disagree on whether a call's cost line
 * moves the position that later ones are relative to, so an own cost, if only 0, moves it first. */
#include "report/callgrind.h"

#include "base/text.h"
#include "model/call_sites.h"
#include "report/graph_options.h"
#include "report/scale.h"

enum {
    BUFFER_BYTES = 1 << 16,
    /* More than is ever written between two calls of make_room(), apart from names. */
    LONGEST_RECORD_BYTES = 512,
};

/* Names that are written once, and then referred to by number. */
typedef struct {
    const Interner *texts;
    char **spelled; /* NULL until it has been written */
} Names;

typedef struct {
    FILE *out;
    char *buffer;
    char *at;

    const CallSites *sites;
    Names modules;
    Names files;
    Names functions;
    uint32_t *namesakes; /* for each spelling, its contexts in a call tree */
    uint32_t *ordinals;  /* for each context, its place among those */
    bool *is_named;      /* for each context */

    bool has_position; /* within the function being written */
    uint64_t address;
    uint32_t line;

    Scale scale;
    bool is_exact;     /* values are written as they are */
    int64_t own_sum;   /* of the own costs so far, before scaling */
    int64_t *call_sum; /* the same of the calls to each context; NULL if `is_exact` */
    int64_t total;     /* of the own costs as written */
} Writer;

static void flush(Writer *writer)
{
    fwrite(writer->buffer, 1, (size_t)(writer->at - writer->buffer), writer->out);
    writer->at = writer->buffer;
}

static void make_room(Writer *writer)
{
    if (writer->at - writer->buffer > BUFFER_BYTES - LONGEST_RECORD_BYTES)
        flush(writer);
}

static inline void put(Writer *writer, const char *brief)
{
    writer->at = mempcpy(writer->at, brief, strlen(brief));
}

static void put_text(Writer *writer, const char *text)
{
    make_room(writer);
    if (strlen(text) < LONGEST_RECORD_BYTES / 2) {
        put(writer, text);
    } else {
        flush(writer);
        fputs(text, writer->out);
    }
    make_room(writer);
}

static inline void put_digits(Writer *writer, uint64_t number, unsigned base)
{
    char digits[20];
    char *first = digits + sizeof digits;
    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    while (first < digits + sizeof digits)
        *writer->at++ = *first++;
}

static void put_number(Writer *writer, uint64_t number)
{
    put_digits(writer, number, 10);
}

static void put_cost(Writer *writer, int64_t value)
{
    put(writer, value < 0 ? " -" : " ");
    put_number(writer, graph_magnitude(value));
    put(writer, "\n");
}

/* Relative to the last, if that is likely to be shorter. */
static void put_subposition(Writer *writer, uint64_t value, uint64_t last, bool is_address)
{
    uint64_t distance = MAX(value, last) - MIN(value, last);
    if (writer->has_position && !distance) {
        put(writer, "*");
    } else if (writer->has_position && distance < value / 10 && distance <= INT32_MAX) {
        put(writer, value > last ? "+" : "-");
        put_number(writer, distance);
    } else if (is_address) {
        put(writer, "0x");
        put_digits(writer, value, 16);
    } else {
        put_number(writer, value);
    }
}

static void put_position(Writer *writer, uint64_t address, int32_t line)
{
    put_subposition(writer, address, writer->address, true);
    put(writer, " ");
    put_subposition(writer, (uint32_t)MAX(line, 0), writer->line, false);
}

/* Readers skip the spaces before a name. */
static char *spell(const char *text)
{
    g_autofree char *printable = text_printable(*text ? text : "???");
    return *printable == ' ' ? g_strconcat("\\x20", printable + 1, NULL)
                             : g_steal_pointer(&printable);
}

static const char *spelling_of(Names *names, uint32_t index)
{
    if (!names->spelled[index])
        names->spelled[index] = spell(interner_get(names->texts, index));
    return names->spelled[index];
}

static void put_reference(Writer *writer, const char *key, uint32_t index)
{
    put(writer, key);
    put(writer, "=(");
    put_number(writer, (uint64_t)index + 1);
    put(writer, ")");
}

static void put_name(Writer *writer, const char *key, Names *names, uint32_t index)
{
    put_reference(writer, key, index);
    if (!names->spelled[index]) {
        put(writer, " ");
        put_text(writer, spelling_of(names, index));
    }
    put(writer, "\n");
}

static const SiteFunction *function_of(const CallSites *sites, uint32_t context)
{
    return &sites->functions.items[sites->contexts.items[context].function];
}

static void put_context(Writer *writer, const char *key, uint32_t context)
{
    put_reference(writer, key, context);
    if (!writer->is_named[context]) {
        writer->is_named[context] = true;
        const SiteFunction *function = function_of(writer->sites, context);
        put(writer, " ");
        put_text(writer, context == CALL_SITES_TOP
                             ? "<root>"
                             : spelling_of(&writer->functions, function->name));
        if (writer->namesakes[function->spelling] > 1) {
            put(writer, " [");
            put_number(writer, writer->ordinals[context]);
            put(writer, "/");
            put_number(writer, writer->namesakes[function->spelling]);
            put(writer, "]");
        }
    }
    put(writer, "\n");
}

static int64_t scaled(const Writer *writer, int64_t value, int64_t divisor)
{
    int64_t figure = scale_divide(&writer->scale, graph_figure((GraphSum){value, divisor, 0}));
    double converted = scale_convert(figure, writer->scale.from, writer->scale.to, NULL);
    return llround(CLAMP(converted, -0x1p61, 0x1p61));
}

/* What a value adds to a scaled sum. Each carries the rounding error of those before it, so that
 * they add up to the rounded sum however coarse the unit is. */
static int64_t scale_term(const Writer *writer, int64_t *sum, int64_t value, int64_t divisor)
{
    int64_t before = scaled(writer, *sum, divisor);
    call_sites_add(sum, value);
    return scaled(writer, *sum, divisor) - before;
}

static SiteDivisors divisors_of(const CallSites *sites, uint32_t context)
{
    return sites->divisors.count ? sites->divisors.items[context] : (SiteDivisors){0};
}

static void write_own_cost(Writer *writer, uint32_t context, const SiteCost *cost, int64_t value)
{
    if (!writer->is_exact)
        value =
            scale_term(writer, &writer->own_sum, value, divisors_of(writer->sites, context).flat);
    call_sites_add(&writer->total, value);
    put_position(writer, cost->address, cost->line);
    put_cost(writer, value);
    writer->has_position = true;
    writer->address = cost->address;
    writer->line = (uint32_t)MAX(cost->line, 0);
}

static void write_call(Writer *writer, uint32_t context, const SiteCost *cost)
{
    const CallSites *sites = writer->sites;
    if (!writer->has_position || cost->address != writer->address ||
        (uint32_t)MAX(cost->line, 0) != writer->line)
        write_own_cost(writer, context, cost, 0);

    const SiteFunction *caller = function_of(sites, context);
    const SiteFunction *callee = function_of(sites, cost->callee);
    if (callee->module != caller->module)
        put_name(writer, "cob", &writer->modules, callee->module);
    if (callee->file != caller->file)
        put_name(writer, "cfl", &writer->files, callee->file);
    put_context(writer, "cfn", cost->callee);
    put(writer, "calls=1 ");
    put_position(writer, callee->address, callee->line);
    put(writer, "\n* *");
    put_cost(writer, writer->is_exact
                         ? cost->value
                         : scale_term(writer, &writer->call_sum[cost->callee], cost->value,
                                      divisors_of(sites, cost->callee).cum));
}

static void write_context(Writer *writer, uint32_t context)
{
    const CallSites *sites = writer->sites;
    const SiteFunction *function = function_of(sites, context);
    make_room(writer);
    put(writer, "\n");
    put_name(writer, "ob", &writer->modules, function->module);
    put_name(writer, "fl", &writer->files, function->file);
    put_context(writer, "fn", context);
    writer->has_position = false;
    if (sites->divisors.count) /* each has a divisor of its own */
        writer->own_sum = 0;

    Span costs = sites->contexts.items[context].costs;
    for (uint32_t i = 0; i < costs.count; i++) {
        const SiteCost *cost = &sites->costs.items[costs.first + i];
        make_room(writer);
        if (cost->callee == CALL_SITES_SELF)
            write_own_cost(writer, context, cost, cost->value);
        else if (!sites->contexts.items[cost->callee].is_dropped)
            write_call(writer, context, cost);
    }
}

static void write_header(Writer *writer, const Profile *profile)
{
    const char *type = profile_text(profile, profile->types.items[profile->chosen].name);
    const char *unit = NULL;
    scale_convert(1, writer->scale.from, writer->scale.to, &unit);
    g_autofree char *event =
        g_strdup_printf("%s(%s)", *type ? type : "value", *unit ? unit : writer->scale.from);
    fprintf(writer->out,
            "# callgrind format\nversion: 1\ncreator: sonde\n"
            "desc: Calls: not counted; each call site says 1\n"
            "positions: instr line\nevents: %s\n",
            g_strcanon(event, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "()-./", '_'));
}

static bool is_written(const SiteContext *context)
{
    return context->costs.count && !context->is_dropped;
}

static void number_namesakes(Writer *writer)
{
    const CallSites *sites = writer->sites;
    for (uint32_t i = 0; i < sites->contexts.count; i++) {
        if (is_written(&sites->contexts.items[i]))
            writer->ordinals[i] = ++writer->namesakes[function_of(sites, i)->spelling];
    }
}

static Names names_new(const Interner *texts)
{
    return (Names){texts, g_new0(char *, interner_count(texts))};
}

static void names_clear(Names *names)
{
    for (uint32_t i = 0; i < interner_count(names->texts); i++)
        g_free(names->spelled[i]);
    g_free(names->spelled);
}

static CallSites *find_sites(const Profile *profile, const ReportOptions *options)
{
    NodeRules rules = graph_options_rules(options);
    rules.granularity = GRANULARITY_ADDRESSES;
    rules.by_module = true;
    g_autoptr(NodeTable) table = node_table_new(profile, &rules);
    return call_sites_new(table,
                          (SiteRules){options->call_tree, options->mean, options->drop_negative});
}

/* Unless a unit is asked for, the profile's own is kept, in which nothing is rounded. */
static Scale choose_scale(const Profile *profile, const ReportOptions *options)
{
    Scale scale = scale_new(profile, options);
    if (g_str_equal(scale.to, "minimum") || g_str_equal(scale.to, "auto"))
        scale.to = scale.from;
    return scale;
}

void report_callgrind(const Profile *profile, const ReportOptions *options, FILE *out)
{
    g_autoptr(CallSites) sites = find_sites(profile, options);
    Scale scale = choose_scale(profile, options);
    bool is_exact = !options->mean && scale.ratio == 1 && g_str_equal(scale.from, scale.to);
    char *buffer = g_malloc(BUFFER_BYTES);
    uint32_t *namesakes = g_new0(uint32_t, sites->functions.count);
    uint32_t *ordinals = g_new0(uint32_t, sites->contexts.count);
    bool *is_named = g_new0(bool, sites->contexts.count);
    int64_t *call_sum = is_exact ? NULL : g_new0(int64_t, sites->contexts.count);
    Writer writer = {
        .out = out,
        .buffer = buffer,
        .at = buffer,
        .sites = sites,
        .modules = names_new(&sites->modules),
        .files = names_new(&sites->files),
        .functions = names_new(&sites->names),
        .namesakes = namesakes,
        .ordinals = ordinals,
        .is_named = is_named,
        .scale = scale,
        .is_exact = is_exact,
        .call_sum = call_sum,
    };
    if (options->call_tree)
        number_namesakes(&writer);

    write_header(&writer, profile);
    for (uint32_t i = 0; i < sites->contexts.count; i++) {
        if (is_written(&sites->contexts.items[i]))
            write_context(&writer, i);
    }
    make_room(&writer);
    put(&writer, "\ntotals:");
    put_cost(&writer, writer.total);
    flush(&writer);
    names_clear(&writer.modules);
    names_clear(&writer.files);
    names_clear(&writer.functions);
    g_free(buffer);
    g_free(namesakes);
    g_free(ordinals);
    g_free(is_named);
    g_free(call_sum);
}
