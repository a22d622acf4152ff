/* What each source of names implements. Private to symbols/. */
#pragma once

#include "symbols/symbolizer.h"

typedef struct {
    /* Reads whatever the batch needs. It has at least one address. */
    void (*prepare)(Symbolizer *symbolizer, const uint64_t *addresses, size_t count);
    /* The result is valid until the next call. */
    Symbol (*find)(Symbolizer *symbolizer, uint64_t address);
    /* Frees what the source owns, but not the source itself. */
    void (*clear)(Symbolizer *symbolizer);
} SymbolizerMethods;

/* The first member of each source, which g_free releases. */
struct Symbolizer {
    const SymbolizerMethods *methods;
    char *note;
};

/* Only the first note is kept: later troubles tend to follow from it. */
void symbolizer_set_note(Symbolizer *symbolizer, const char *format, ...) G_GNUC_PRINTF(2, 3);
