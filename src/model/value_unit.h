/* The units that profiles name, and that can be converted into each other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FAMILY_SIZE,
    FAMILY_TIME,
    FAMILY_COMPUTE,
} UnitFamily;

typedef struct {
    const char *symbol;
    const char *spellings[3]; /* in lower case and singular */
    double size;
    UnitFamily family;
    bool is_default; /* stands in for a unit of another family */
} ValueUnit;

/* Each family from its smallest. Ends in one without a symbol. */
extern const ValueUnit VALUE_UNITS[];

/* In any case, singular or plural. NULL if it is unknown. */
const ValueUnit *value_unit_find(const char *text);
