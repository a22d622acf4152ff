#include "server/push_series.h"

#include "base/error.h"
#include "base/text.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define SERVICE_LABEL "service_name"

enum {
    NAME_LIMIT_BYTES = 1024,
    VALUE_LIMIT_BYTES = 2048,
    /* Of 30, two are __name__ and __delta__, and the server may add a few before it counts. */
    MOST_LABELS = 24,
};

struct PushSeries {
    json_t *labels;   /* an object */
    GHashTable *sets; /* of numbers from 1, by their JSON */
    bool has_left_out;
};

static bool is_name(const char *name)
{
    return *name && !g_ascii_isdigit(*name) && !name[strspn(name, NAME_CHARACTERS)] &&
           !g_str_has_prefix(name, "__") && strlen(name) <= NAME_LIMIT_BYTES;
}

static bool is_value(const char *value)
{
    return *value && strlen(value) <= VALUE_LIMIT_BYTES && g_utf8_validate(value, -1, NULL);
}

static bool add_given(PushSeries *series, const char *pair, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(pair, "=", 2);
    if (g_strv_length(parts) < 2)
        return error_set_usage(error, "--label: '%s' is not NAME=VALUE", pair);
    const char *name = parts[0], *value = parts[1];
    if (!is_name(name))
        return error_set_usage(error,
                               "--label: '%.80s' is not a name: use up to %d letters, digits and "
                               "underscores, and begin with neither a digit nor __",
                               name, NAME_LIMIT_BYTES);
    if (!is_value(value))
        return error_set_usage(error, "--label: the value of %s must be 1 to %d bytes of UTF-8",
                               name, VALUE_LIMIT_BYTES);
    if (g_str_equal(name, SERVICE_LABEL))
        return error_set_usage(error, "--label: give " SERVICE_LABEL " with --service");
    if (json_object_get(series->labels, name))
        return error_set_usage(error, "--label: %s is given twice", name);
    json_object_set_new(series->labels, name, json_string(value));
    return true;
}

static bool add_all_given(PushSeries *series, const char *service, const char *const *labels,
                          size_t count, GError **error)
{
    if (!is_value(service))
        return error_set_usage(error, "--service: the name must be 1 to %d bytes of UTF-8",
                               VALUE_LIMIT_BYTES);
    if (count >= MOST_LABELS)
        return error_set_usage(error, "--label: there can be at most %d", MOST_LABELS - 1);
    json_object_set_new(series->labels, SERVICE_LABEL, json_string(service));
    for (size_t i = 0; i < count; i++) {
        if (!add_given(series, labels[i], error))
            return false;
    }
    return true;
}

PushSeries *push_series_new(const char *service, const char *const *labels, size_t count,
                            GError **error)
{
    PushSeries *series = g_new(PushSeries, 1);
    *series = (PushSeries){json_object(),
                           .sets = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL)};
    if (!add_all_given(series, service, labels, count, error))
        g_clear_pointer(&series, push_series_free);
    return series;
}

void push_series_free(PushSeries *series)
{
    json_decref(series->labels);
    g_hash_table_unref(series->sets);
    g_free(series);
}

json_t *push_series_labels(const PushSeries *series, const char *profile_name)
{
    /* Without __delta__, the server takes alloc_objects and alloc_space for running totals. */
    json_t *pairs = json_pack("[{ssss}{ssss}]", "name", "__name__", "value", profile_name, "name",
                              "__delta__", "value", "false");
    const char *name;
    json_t *value;
    json_object_foreach (series->labels, name, value)
        json_array_append_new(pairs, json_pack("{sssO}", "name", name, "value", value));
    return pairs;
}

/* A thread's name often has a number in it, and would use up the series. */
static json_t *choose(PushSeries *series, const Profile *profile, Span labels)
{
    json_t *chosen = json_object();
    for (uint32_t i = 0; i < labels.count; i++) {
        const Label *label = &profile->labels.items[labels.first + i];
        const char *key = profile_text(profile, label->key);
        if (!label->text.index || g_str_equal(key, "thread"))
            continue;
        g_autofree char *name = g_strcanon(g_strdup(key), NAME_CHARACTERS, '_');
        g_autofree char *value = text_printable(profile_text(profile, label->text));
        if (is_name(name) && is_value(value) && !json_object_get(series->labels, name) &&
            json_object_size(series->labels) + json_object_size(chosen) < MOST_LABELS)
            json_object_set_new(chosen, name, json_string(value));
        else
            series->has_left_out = true;
    }
    return chosen;
}

/* 0 stands for no labels. */
static uint32_t number_set(PushSeries *series, const json_t *chosen)
{
    if (!json_object_size(chosen))
        return 0;
    char *text = json_dumps(chosen, JSON_COMPACT | JSON_SORT_KEYS);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(series->sets, text));
    if (!number && g_hash_table_size(series->sets) < PUSH_MOST_LABEL_SETS) {
        number = g_hash_table_size(series->sets) + 1;
        g_hash_table_insert(series->sets, g_steal_pointer(&text), GUINT_TO_POINTER(number));
    }
    free(text);
    series->has_left_out |= !number;
    return number;
}

uint32_t push_series_fit(PushSeries *series, Profile *profile, Span *labels)
{
    json_t *chosen = choose(series, profile, *labels), *value;
    uint32_t number = number_set(series, chosen);
    if (!number)
        json_object_clear(chosen);
    *labels = (Span){(uint32_t)profile->labels.count, (uint32_t)json_object_size(chosen)};
    const char *name;
    json_object_foreach (chosen, name, value) {
        Label label = {.key = profile_add_text(profile, name)};
        label.text = profile_add_text(profile, json_string_value(value));
        vec_push(&profile->labels, label);
    }
    json_decref(chosen);
    return number;
}

bool push_series_has_left_out(const PushSeries *series)
{
    return series->has_left_out;
}
