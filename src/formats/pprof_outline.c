#include "formats/pprof_outline.h"

#include "base/error.h"

enum {
    BATCH_SAMPLES = 8192
};

static const char *const NAMES[PPROF_FIELD_END] = {
    [0] = "field",
    [PPROF_TYPE] = "sample type",
    [PPROF_SAMPLE] = "sample",
    [PPROF_MAPPING] = "mapping",
    [PPROF_LOCATION] = "location",
    [PPROF_FUNCTION] = "function",
    [PPROF_STRING] = "string",
    [PPROF_DROP_FRAMES] = "drop_frames",
    [PPROF_KEEP_FRAMES] = "keep_frames",
    [PPROF_START_UNIX_NS] = "time_nanos",
    [PPROF_DURATION_NS] = "duration_nanos",
    [PPROF_PERIOD_TYPE] = "period_type",
    [PPROF_PERIOD] = "period",
    [PPROF_COMMENTS] = "comment",
    [PPROF_DEFAULT_TYPE] = "default_sample_type",
    [PPROF_DOC_URL] = "doc_url",
};

bool pprof_walk_fail(const PprofWalk *walk, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool is_one_of_many = walk->kind && walk->kind <= PPROF_STRING;
    g_autofree char *rank = is_one_of_many ? g_strdup_printf(" #%zu", walk->passed) : g_strdup("");
    return error_set(error, "malformed profile.proto: %s%s at byte %td: %s", NAMES[walk->kind],
                     rank, walk->item - walk->file, cause);
}

static bool has_right_type(PprofField kind, WireType type)
{
    if (!kind)
        return true;
    if (kind <= PPROF_STRING || kind == PPROF_PERIOD_TYPE)
        return type == WIRE_BYTES;
    return type == WIRE_VARINT || (kind == PPROF_COMMENTS && type == WIRE_BYTES);
}

/* NULL if there is none. */
static const char *find_flaw(const PprofWalk *here, WireStatus status, const WireField *field)
{
    if (status == WIRE_CUT_SHORT)
        return "it is cut short by the end of the file, which may be truncated";
    if (status == WIRE_INVALID || !has_right_type(here->kind, field->type))
        return "it does not begin as such a field must";
    if (here->kind == PPROF_STRING && here->passed == 1 && cursor_left(&field->bytes))
        return "the first string must be empty";
    if (here->kind == PPROF_START_UNIX_NS && here->passed > 1)
        return "it is the second, so profiles were concatenated; give them as separate files";
    return NULL;
}

static void extend(PprofWalk *walk, const PprofWalk *here, const uint8_t *end)
{
    if (!walk->count++) {
        *walk = (PprofWalk){here->kind, .rest.at = here->item, .count = 1,
                            .passed = here->passed - 1, .file = here->file};
    }
    walk->rest.end = end;
}

bool pprof_outline_make(Cursor file, PprofOutline *outline, GError **error)
{
    *outline = (PprofOutline){0};
    PprofWalk here = {.file = file.at};
    while (cursor_left(&file)) {
        here.item = file.at;
        WireField field;
        WireStatus status = wire_read_field(&file, &field);
        here.kind = field.number < PPROF_FIELD_END ? (PprofField)field.number : 0;
        here.passed = outline->kinds[here.kind].count + 1;
        const char *flaw = find_flaw(&here, status, &field);
        if (flaw)
            return pprof_walk_fail(&here, error, "%s", flaw);

        extend(&outline->kinds[here.kind], &here, file.at);
        if (here.kind == PPROF_SAMPLE) {
            if (here.passed % BATCH_SAMPLES == 1)
                vec_push(&outline->batches, (PprofWalk){0});
            extend(vec_last(&outline->batches), &here, file.at);
        }
    }
    PprofField missing = outline->kinds[PPROF_STRING].count ? PPROF_TYPE : PPROF_STRING;
    return outline->kinds[missing].count ||
           error_set(error,
                     "malformed profile.proto: it ends at byte %td without any %s, so it "
                     "may be truncated",
                     file.at - here.file, NAMES[missing]);
}

void pprof_outline_clear(PprofOutline *outline)
{
    vec_clear(&outline->batches);
}
