#include "base/units.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    int64_t scale;
} Unit;

/* Each table starts with the units that we print, in rising order. */
enum {
    SIZE_UNITS_PRINTED = 5,
    TIME_UNITS_PRINTED = 4
};

static const Unit SIZE_UNITS[] = {
    {"B", 1},     {"KiB", KIB},    {"MiB", MIB},       {"GiB", KIB << 20},    {"TiB", MIB << 20},
    {"", 1},      {"k", KIB},      {"m", MIB},         {"g", KIB << 20},      {"t", MIB << 20},
    {"kB", 1000}, {"MB", 1000000}, {"GB", 1000000000}, {"TB", 1000000000000}, {NULL, 0},
};

static const Unit TIME_UNITS[] = {
    {"ns", 1},
    {"us", NS_PER_US},
    {"ms", NS_PER_MS},
    {"s", NS_PER_SECOND},
    {"", NS_PER_SECOND},
    {"µs", NS_PER_US},
    {"m", 60 * NS_PER_SECOND},
    {"min", 60 * NS_PER_SECOND},
    {"h", 3600 * NS_PER_SECOND},
    {"d", 86400 * NS_PER_SECOND},
    {NULL, 0},
};

static bool parse(const char *text, const Unit *units, const char *expected, int64_t *value,
                  GError **error)
{
    g_autofree char *digits = g_strndup(text, strspn(text, "0123456789."));
    char *end;
    long double number = strtold(digits, &end);
    const char *name = text + strlen(digits);
    name += strspn(name, " ");

    for (const Unit *unit = units; end != digits && !*end && unit->name; unit++) {
        if (g_ascii_strcasecmp(name, unit->name) != 0)
            continue;
        number *= (long double)unit->scale;
        if (number >= 0x1p62L)
            return error_set_usage(error, "'%s' is too large", text);
        *value = llroundl(number);
        return true;
    }
    return error_set_usage(error, "'%s' is not %s", text, expected);
}

bool units_parse_size(const char *text, int64_t *size_bytes, GError **error)
{
    return parse(text, SIZE_UNITS, "a size, such as 4096, 512KiB or 2MB", size_bytes, error);
}

bool units_parse_time(const char *text, int64_t *time_ns, GError **error)
{
    return parse(text, TIME_UNITS, "a time, such as 250ms, 1.5s or 2m", time_ns, error);
}

static UnitsText format(int64_t value, const Unit *units, size_t count)
{
    size_t i = 0;
    while (i + 1 < count && fabs((double)value) >= (double)units[i + 1].scale)
        i++;

    UnitsText out;
    if (value == 0)
        g_strlcpy(out.text, "0", sizeof out.text);
    else
        g_snprintf(out.text, sizeof out.text, "%.*f%s", i ? 2 : 0,
                   (double)value / (double)units[i].scale, units[i].name);
    return out;
}

UnitsText units_size(int64_t size_bytes)
{
    return format(size_bytes, SIZE_UNITS, SIZE_UNITS_PRINTED);
}

UnitsText units_time(int64_t time_ns)
{
    return format(time_ns, TIME_UNITS, TIME_UNITS_PRINTED);
}

UnitsText units_count(int64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRId64, count);

    UnitsText out = {{0}};
    char *next = out.text;
    for (int i = 0; i < length; i++) {
        *next++ = digits[i];
        if (digits[i] != '-' && i + 1 < length && (length - i) % 3 == 1)
            *next++ = ',';
    }
    return out;
}
