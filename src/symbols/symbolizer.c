#include "symbols/symbolizer_source.h"

void symbolizer_free(Symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    symbolizer->methods->clear(symbolizer);
    g_free(symbolizer->note);
    g_free(symbolizer);
}

void symbolizer_resolve(Symbolizer *symbolizer, const uint64_t *addresses, size_t count,
                        SymbolSink sink, void *context)
{
    if (count)
        symbolizer->methods->prepare(symbolizer, addresses, count);
    for (size_t i = 0; i < count; i++) {
        Symbol symbol = symbolizer->methods->find(symbolizer, addresses[i]);
        sink(context, i, &symbol);
    }
}

const char *symbolizer_note(const Symbolizer *symbolizer)
{
    return symbolizer->note;
}

void symbolizer_set_note(Symbolizer *symbolizer, const char *format, ...)
{
    if (symbolizer->note)
        return;
    va_list arguments;
    va_start(arguments, format);
    symbolizer->note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}
