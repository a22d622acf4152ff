/* Folded stacks: `root;…;leaf COUNT`, or `root;…;leaf BEFORE AFTER` if every line has two. */
#include "base/error.h"
#include "formats/text_format.h"

enum {
    LINES_TO_RECOGNISE = 3,
    COUNT_LIMIT_BYTES = 64,
    /* Counts with fractions get a finer unit if the average stack has fewer units than this. */
    ENOUGH_UNITS = 10,
};

typedef struct {
    int64_t whole;
    double fraction; /* of the same sign */
} Count;

typedef struct {
    StackBuilder *builder;
    size_t width;
    VEC(LocationId) by_text; /* plus one; 0 if the text has not been a frame */
    VEC(double) fractions;   /* beside the profile's values; empty if there are none */
} Reader;

/* Takes the count off the end of the line. */
static bool chop_count(Slice *line, Count *count)
{
    Slice rest = *line, word = slice_chop_word(&rest);
    *count = (Count){0};
    if (word.at == line->at)
        return false;
    if (!slice_to_integer(word, &count->whole)) {
        char text[COUNT_LIMIT_BYTES] = {0}, *end;
        if (slice_size(word) >= sizeof text)
            return false;
        memcpy(text, word.at, slice_size(word));
        if (strspn(text, "0123456789.eE+-") != slice_size(word))
            return false;
        double value = g_ascii_strtod(text, &end);
        if (*end || end == text)
            return false;
        *count = (Count){builder_truncate(value), isfinite(value) ? fmod(value, 1) : 0};
    }
    *line = rest;
    return true;
}

/* A bad first line is better reported as that than as an unknown format. */
static bool recognises(LineReader lines)
{
    Count count;
    if (chop_count(&lines.line, &count))
        return true;
    for (int i = 1; i < LINES_TO_RECOGNISE && lines_next(&lines); i++) {
        if (chop_count(&lines.line, &count) && slice_find(lines.line, ";"))
            return true;
    }
    return false;
}

/* A name may end in a number, as in `worker 2`, so one line does not tell. */
static bool is_differential(LineReader lines)
{
    do {
        Count before, after;
        if (!chop_count(&lines.line, &after) || !chop_count(&lines.line, &before))
            return false;
    } while (lines_next(&lines));
    return true;
}

/* Eats a name and its semicolon. The semicolon of a Rust array type, `[T; 4]`, ends nothing. */
static Slice eat_name(Slice *stack)
{
    const char *start = stack->at, *counted = start;
    ptrdiff_t open_brackets = 0;
    for (const char *end; (end = memchr(stack->at, ';', slice_size(*stack)));) {
        stack->at = end + 1;
        if (!slice_starts_with(*stack, " "))
            return (Slice){start, end};
        for (; counted < end; counted++)
            open_brackets += (*counted == '[') - (*counted == ']');
        if (open_brackets <= 0)
            return (Slice){start, end};
    }
    stack->at = stack->end;
    return (Slice){start, stack->end};
}

static LocationId locate(Reader *reader, Slice name)
{
    StackBuilder *builder = reader->builder;
    TextId text = builder_text(builder, name);
    vec_extend_to(&reader->by_text, (size_t)text.index + 1);
    LocationId *known = &reader->by_text.items[text.index];
    if (!known->index) {
        Line line = {.function = builder_function(builder, text, (TextId){0})};
        known->index = builder_location(builder, 0, MAPPING_NONE, &line, 1).index + 1;
    }
    return (LocationId){known->index - 1};
}

static bool read_stack(Reader *reader, Slice stack, GError **error)
{
    StackBuilder *builder = reader->builder;
    while (!slice_is_empty(stack)) {
        Slice name = slice_trim(eat_name(&stack));
        if (!slice_is_empty(name) && !builder_push(builder, locate(reader, name), error))
            return false;
    }
    LocationId *frames = builder->stack.items;
    for (size_t low = 0, high = builder->stack.count; low + 1 < high; low++, high--) {
        LocationId outer = frames[low];
        frames[low] = frames[high - 1];
        frames[high - 1] = outer;
    }
    return true;
}

static bool read_line(Reader *reader, Slice line, GError **error)
{
    Count counts[2] = {0};
    for (size_t i = reader->width; i-- > 0;) {
        if (!chop_count(&line, &counts[i]))
            return lines_expected("a space and a count at the end", slice_chop_word(&line), error);
    }
    StackBuilder *builder = reader->builder;
    if (!read_stack(reader, line, error) ||
        !builder_add_sample(builder, (int64_t[]){counts[0].whole, counts[1].whole}, error))
        return false;
    for (size_t i = 0; i < reader->width; i++) {
        if (counts[i].fraction != 0) {
            vec_extend_to(&reader->fractions, builder->profile->values.count);
            reader->fractions.items[builder->last_sample * reader->width + i] += counts[i].fraction;
        }
    }
    return true;
}

/* A profile's values are integers. */
static bool settle_fractions(Reader *reader, GError **error)
{
    static const char *const UNITS[] = {"count", "thousandths", "millionths", "billionths"};
    Profile *profile = reader->builder->profile;
    Estimate *values = profile->values.items;
    size_t count = profile->values.count, unit = 0;
    vec_extend_to(&reader->fractions, count);
    const double *fractions = reader->fractions.items;

    double sum = 0, scale = 1;
    for (size_t i = 0; i < count; i++)
        sum += fabs((double)values[i].value + fractions[i]);
    if (sum > 0x1p62)
        return error_set(error, "the values add up to more than 63 bits hold");
    for (; sum * scale < (double)count * ENOUGH_UNITS && unit + 1 < G_N_ELEMENTS(UNITS); unit++)
        scale *= 1000;

    double carries[2] = {0};
    for (size_t i = 0; i < count; i++)
        values[i].value = values[i].value * (int64_t)scale +
                          builder_round(fractions[i] * scale, &carries[i % reader->width]);
    vec_each (type, &profile->types)
        type->unit = profile_add_text(profile, UNITS[unit]);
    if (unit)
        notes_add(&profile->notes, "The counts have fractions, and are shown in %s.", UNITS[unit]);
    else
        notes_add(&profile->notes, "The counts have fractions. Each stack's is rounded up or "
                                   "down so that the total stays right.");
    return true;
}

static bool read_folded(LineReader *lines, ImportTextOptions options G_GNUC_UNUSED,
                        StackBuilder *builder, GError **error)
{
    Reader reader = {.builder = builder, .width = is_differential(*lines) ? 2 : 1};
    if (reader.width == 2) {
        builder_add_type(builder, "before", "count");
        builder_add_type(builder, "after", "count");
        notes_add(&builder->profile->notes, "Every line ends in two counts, which are read as the "
                                            "sample types 'before' and 'after'.");
    } else {
        builder_add_type(builder, "samples", "count");
    }

    bool ok;
    do
        ok = read_line(&reader, lines->line, error);
    while (ok && lines_next(lines));
    ok = ok && (!reader.fractions.count || settle_fractions(&reader, error));
    vec_clear(&reader.by_text);
    vec_clear(&reader.fractions);
    return ok;
}

const TextFormat FORMAT_FOLDED = {"folded stacks", recognises, read_folded};
