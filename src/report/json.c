#include "report/json.h"

#define STYLE (JSON_INDENT(2) | JSON_REAL_PRECISION(9))

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *json_integer_if(bool is_known, int64_t value)
{
    return is_known ? json_integer(value) : json_null();
}

json_t *json_notes(const Notes *notes)
{
    json_t *array = json_array();
    vec_each (note, notes)
        json_array_append_new(array, json_text(*note));
    return array;
}

void json_put(json_t *object, const char *key, json_t *value)
{
    g_assert(value);
    json_object_set_new_nocheck(object, key, value);
}

void json_write(json_t *value, FILE *out)
{
    json_dumpf(value, out, STYLE);
    fputc('\n', out);
    json_decref(value);
}

void json_put_integer(json_t *object, const char *key, int64_t value)
{
    json_put(object, key, json_integer(value));
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_put(object, key, json_text(text));
}

json_t *json_put_object(json_t *object, const char *key)
{
    json_t *member = json_object();
    json_put(object, key, member);
    return member;
}

json_t *json_put_array(json_t *object, const char *key)
{
    json_t *member = json_array();
    json_put(object, key, member);
    return member;
}

json_t *json_push_object(json_t *array)
{
    json_t *member = json_object();
    json_array_append_new(array, member);
    return member;
}

void json_put_estimate(json_t *object, const char *key, Estimate estimate)
{
    json_put_figure(object, key, estimate, true);
}

void json_put_figure(json_t *object, const char *key, Estimate estimate, bool knows_error)
{
    g_autofree char *error_key = g_strconcat(key, "_error", NULL);
    json_put_integer(object, key, estimate.value);
    json_put(object, error_key, json_integer_if(knows_error, estimate_error(estimate)));
}

void json_write_open(const json_t *object, const char *array_key, FILE *out)
{
    char *text = json_dumps(object, STYLE);
    g_assert(text && g_str_has_suffix(text, "\n}"));
    fwrite(text, 1, strlen(text) - strlen("\n}"), out);
    free(text);
    fprintf(out, ",\n  \"%s\": [", array_key);
}

void json_write_close(FILE *out)
{
    fputs("\n  ]\n}\n", out);
}
