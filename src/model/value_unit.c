#include "model/value_unit.h"

#include <glib.h>
#include <string.h>

const ValueUnit VALUE_UNITS[] = {
    {"B", {"b", "byte"}, 1, FAMILY_SIZE, true},
    {"kB", {"kb", "kbyte", "kilobyte"}, 0x1p10, FAMILY_SIZE, false},
    {"MB", {"mb", "mbyte", "megabyte"}, 0x1p20, FAMILY_SIZE, false},
    {"GB", {"gb", "gbyte", "gigabyte"}, 0x1p30, FAMILY_SIZE, false},
    {"TB", {"tb", "tbyte", "terabyte"}, 0x1p40, FAMILY_SIZE, false},
    {"PB", {"pb", "pbyte", "petabyte"}, 0x1p50, FAMILY_SIZE, false},
    {"KiB", {"kib"}, 0x1p10, FAMILY_SIZE, false},
    {"MiB", {"mib"}, 0x1p20, FAMILY_SIZE, false},
    {"GiB", {"gib"}, 0x1p30, FAMILY_SIZE, false},
    {"ns", {"ns", "nanosecond"}, 1, FAMILY_TIME, false},
    {"us", {"us", "μs", "microsecond"}, 1e3, FAMILY_TIME, false},
    {"ms", {"ms", "millisecond"}, 1e6, FAMILY_TIME, false},
    {"s", {"s", "sec", "second"}, 1e9, FAMILY_TIME, true},
    {"hrs", {"hr", "hour"}, 3600e9, FAMILY_TIME, false},
    {"n*GCU", {"nanogcu"}, 1e-9, FAMILY_COMPUTE, false},
    {"u*GCU", {"microgcu"}, 1e-6, FAMILY_COMPUTE, false},
    {"m*GCU", {"milligcu"}, 1e-3, FAMILY_COMPUTE, false},
    {"GCU", {"gcu"}, 1, FAMILY_COMPUTE, true},
    {"k*GCU", {"kilogcu"}, 1e3, FAMILY_COMPUTE, false},
    {"M*GCU", {"megagcu"}, 1e6, FAMILY_COMPUTE, false},
    {"G*GCU", {"gigagcu"}, 1e9, FAMILY_COMPUTE, false},
    {"T*GCU", {"teragcu"}, 1e12, FAMILY_COMPUTE, false},
    {"P*GCU", {"petagcu"}, 1e15, FAMILY_COMPUTE, false},
    {0},
};

const ValueUnit *value_unit_find(const char *text)
{
    size_t length = strlen(text);
    bool may_be_plural = length > 2 && g_ascii_tolower(text[length - 1]) == 's';
    for (const ValueUnit *unit = VALUE_UNITS; unit->symbol; unit++) {
        for (size_t i = 0; i < G_N_ELEMENTS(unit->spellings) && unit->spellings[i]; i++) {
            const char *spelling = unit->spellings[i];
            if (*spelling != g_ascii_tolower(*text))
                continue;
            size_t size = strlen(spelling);
            bool fits = size == length || (may_be_plural && size == length - 1);
            if (fits && g_ascii_strncasecmp(text, spelling, size) == 0)
                return unit;
        }
    }
    return NULL;
}
