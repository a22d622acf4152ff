#include "report/timeline_json.h"

#include "base/decimal.h"
#include "report/json.h"

#include <math.h>

static void begin(GString *json, const char *key)
{
    if (json->len && json->str[json->len - 1] != '[' && json->str[json->len - 1] != '{')
        g_string_append_c(json, ',');
    if (key) {
        g_string_append_c(json, '"');
        g_string_append(json, key);
        g_string_append(json, "\":");
    }
}

void compact_open(GString *json, const char *key, char bracket)
{
    begin(json, key);
    g_string_append_c(json, bracket);
}

void compact_literal(GString *json, const char *key, const char *literal)
{
    begin(json, key);
    g_string_append(json, literal);
}

void compact_integer(GString *json, const char *key, int64_t value)
{
    begin(json, key);
    decimal_append(json, value);
}

void compact_real(GString *json, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (fabs(value) < 0x1p53 && value == trunc(value))
        compact_integer(json, key, (int64_t)value);
    else
        compact_literal(json, key, g_ascii_formatd(text, sizeof text, "%.9g", value));
}

void compact_text(GString *json, const char *key, const char *text)
{
    json_t *value = json_text(text);
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    compact_literal(json, key, quoted);
    free(quoted);
    json_decref(value);
}

int64_t compact_columns(GString *json, const char *key, const uint64_t *values, size_t stride,
                        size_t count)
{
    compact_open(json, key, '[');
    uint64_t sum = 0;
    uint64_t previous = 0;
    int64_t repeats = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = MIN(values[i * stride], (uint64_t)INT64_MAX);
        sum += value;
        if (value == previous) {
            repeats++;
            continue;
        }
        if (repeats)
            compact_integer(json, NULL, -repeats);
        compact_integer(json, NULL, (int64_t)value);
        previous = value;
        repeats = 0;
    }
    if (repeats)
        compact_integer(json, NULL, -repeats);
    compact_close(json, ']');
    return (int64_t)sum;
}
