#include "server/push_request.h"

#include "base/units.h"
#include "formats/pprof.h"
#include "live/window.h"

enum {
    MOST_SAMPLES = 16000,
    MOST_FRAMES = 1000,
    /* Before compression. A profile may have 4 MiB, but the rate limiter never admits more than
     * 2 MiB at once, labels included. */
    PROFILE_LIMIT_BYTES = (2 << 20) - (128 << 10),
    SYMBOL_LIMIT_BYTES = 65535 / 4, /* the writer may spell a byte with four */
};

static TextId shorten(Profile *profile, TextId id)
{
    const char *text = profile_text(profile, id);
    if (strlen(text) <= SYMBOL_LIMIT_BYTES)
        return id;
    g_autofree char *start = g_strdup_printf("%.*s...", SYMBOL_LIMIT_BYTES - 3, text);
    return profile_add_text(profile, start);
}

static LocationId add_cut_mark(Profile *profile)
{
    Function function = {profile_add_text(profile, LABEL_CUT), .mapping = MAPPING_NONE};
    Line line = {.function = profile_add_function(profile, function)};
    vec_push(&profile->locations,
             (Location){.mapping = MAPPING_NONE, .lines = {(uint32_t)profile->lines.count, 1}});
    vec_push(&profile->lines, line);
    return (LocationId){(uint32_t)profile->locations.count - 1};
}

/* The server would cut a deep stack without leaving a mark. */
static void fit_stacks(Profile *profile)
{
    vec_each (function, &profile->functions) {
        function->name = shorten(profile, function->name);
        function->system_name = shorten(profile, function->system_name);
        function->file = shorten(profile, function->file);
    }
    LocationId mark = add_cut_mark(profile);
    vec_each (sample, &profile->samples) {
        if (sample->stack.count <= MOST_FRAMES)
            continue;
        sample->stack.count = MOST_FRAMES;
        profile->stacks.items[sample->stack.first + MOST_FRAMES - 1] = mark;
    }
}

/* Samples of different threads become one. */
static void fit_labels(PushSeries *series, Profile *profile)
{
    Interner keys = {0};
    size_t width = profile->types.count, count = 0;
    Estimate *values = profile->values.items;
    for (size_t i = 0; i < profile->samples.count; i++) {
        Sample sample = profile->samples.items[i];
        const uint32_t key[] = {sample.stack.first, sample.stack.count,
                                push_series_fit(series, profile, &sample.labels)};
        size_t row = interner_add(&keys, key, sizeof key, NULL);
        bool is_new = row == count;
        if (is_new)
            profile->samples.items[count++] = sample;
        for (size_t j = 0; j < width; j++)
            values[row * width + j].value =
                values[i * width + j].value + (is_new ? 0 : values[row * width + j].value);
    }
    profile->samples.count = count;
    profile->values.count = count * width;
    interner_clear(&keys);
}

/* In base64, or NULL if it is too large. */
static char *encode(const Profile *profile)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        g_error("out of memory");
    pprof_write(profile, out);
    fclose(out);
    /* gzip ends with the size of its content. */
    Cursor trailer = cursor_over(bytes + size - sizeof(uint32_t), sizeof(uint32_t));
    return cursor_u32(&trailer) <= PROFILE_LIMIT_BYTES ? g_base64_encode((guchar *)bytes, size)
                                                       : NULL;
}

static char *body_of(const PushSeries *series, const char *name, const char *encoded)
{
    g_autofree char *id = g_uuid_string_random();
    json_t *request =
        json_pack("{s[{sos[{ssss}]}]}", "series", "labels", push_series_labels(series, name),
                  "samples", "ID", id, "rawProfile", encoded);
    char *body = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    return body;
}

/* The server takes profiles of one series and one millisecond for replicas, and reads only one. */
static void add_parts(const PushSeries *series, const char *name, const Profile *profile,
                      GPtrArray *bodies)
{
    size_t count = MOST_SAMPLES;
    for (size_t first = 0; first < profile->samples.count;) {
        Profile part = *profile;
        part.start_unix_ns += bodies->len * NS_PER_MS;
        part.samples.items += first;
        part.samples.count = MIN(count, profile->samples.count - first);
        part.values.items += first * profile->types.count;
        part.values.count = part.samples.count * profile->types.count;
        g_autofree char *encoded = encode(&part);
        if (!encoded && part.samples.count > 1) {
            count = (part.samples.count + 1) / 2;
            continue;
        }
        g_ptr_array_add(bodies, encoded ? body_of(series, name, encoded) : NULL);
        first += part.samples.count;
        count = MIN(count + count / 2 + 1, MOST_SAMPLES);
    }
}

GPtrArray *push_request_bodies(PushSeries *series, Subject subject, Profile *profile)
{
    if (subject == SUBJECT_WAIT)
        window_name_as_block(profile);
    fit_stacks(profile);
    fit_labels(series, profile);
    const char *name = subject == SUBJECT_CPU    ? "process_cpu"
                       : subject == SUBJECT_HEAP ? "memory"
                                                 : "block";
    GPtrArray *bodies = g_ptr_array_new_with_free_func(free);
    add_parts(series, name, profile, bodies);
    return bodies;
}
