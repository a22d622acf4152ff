#include "record/name_cache.h"

enum {
    FEW_NAMES = 4096 /* not worth forgetting */
};

typedef struct {
    uint64_t module;
    uint64_t address;
} Place;

static const char *keep_text(NameGeneration *generation, const char *text)
{
    return interner_get(&generation->texts, interner_add_string(&generation->texts, text, NULL));
}

static const Symbol *keep(NameGeneration *generation, Place place, const Symbol *symbol)
{
    bool added;
    uint32_t index = interner_add(&generation->places, &place, sizeof place, &added);
    if (!added)
        return &generation->symbols.items[index];

    SymbolLine *lines = arena_new(&generation->lines, SymbolLine, symbol->line_count);
    for (size_t i = 0; i < symbol->line_count; i++) {
        const SymbolLine *line = &symbol->lines[i];
        lines[i] = (SymbolLine){.function = keep_text(generation, line->function),
                                .system_name = keep_text(generation, line->system_name),
                                .file = keep_text(generation, line->file),
                                .line = line->line,
                                .function_line = line->function_line};
    }
    vec_push(&generation->symbols, (Symbol){symbol->function_start, lines, symbol->line_count});
    return vec_last(&generation->symbols);
}

void name_cache_add(NameCache *cache, ModuleKey module, uint64_t address, const Symbol *symbol)
{
    keep(&cache->young, (Place){module.number, address}, symbol);
}

const Symbol *name_cache_find(NameCache *cache, ModuleKey module, uint64_t address)
{
    Place place = {module.number, address};
    uint32_t index;
    if (interner_find(&cache->young.places, &place, sizeof place, &index))
        return &cache->young.symbols.items[index];
    if (interner_find(&cache->old.places, &place, sizeof place, &index))
        return keep(&cache->young, place, &cache->old.symbols.items[index]);
    return NULL;
}

static void clear(NameGeneration *generation)
{
    interner_clear(&generation->places);
    vec_clear(&generation->symbols);
    interner_clear(&generation->texts);
    arena_clear(&generation->lines);
}

void name_cache_age(NameCache *cache)
{
    if (cache->young.symbols.count <= FEW_NAMES)
        return;
    clear(&cache->old);
    *cache = (NameCache){.old = cache->young};
}

void name_cache_clear(NameCache *cache)
{
    clear(&cache->young);
    clear(&cache->old);
}
