/* Names for an ELF file: from DWARF, else its symbols, else its PLT, else its unwind table. */
#include "symbols/debug_file.h"
#include "symbols/demangle.h"
#include "symbols/dwarf_index.h"
#include "symbols/plt.h"
#include "symbols/symbolizer_source.h"

#include <inttypes.h>

typedef struct {
    Symbolizer base;
    Binary *binary;
    char *debug_root;

    bool is_loaded;
    SymbolTable *symbols; /* NULL if the file was overwritten before we came to read it */
    Plt *plt;
    DwarfIndex *dwarf;     /* may be NULL */
    GHashTable *demangled; /* by the address of a name in `symbols` */

    /* The latest result, and the names that were made up for it. */
    SymbolLines lines;
    char *function;
    char *system_name;
} BinarySymbolizer;

static void note_overwritten(BinarySymbolizer *self)
{
    symbolizer_set_note(&self->base, "%s was overwritten before its names could be read.",
                        binary_path(self->binary));
}

static void note_unusable(BinarySymbolizer *self, const GError *error)
{
    if (error)
        symbolizer_set_note(&self->base, "Debug data for %s could not be used: %s.",
                            binary_path(self->binary), error->message);
}

static DwarfIndex *load_dwarf(BinarySymbolizer *self, const ElfFile *file, const char *path,
                              GError **error)
{
    g_autoptr(ElfFile) supplement = NULL;
    if (!debug_file_has_dwarf(file) ||
        !debug_file_find_supplement(file, path, self->debug_root, &supplement, error))
        return NULL;
    return dwarf_index_new(binary_file(self->binary), file, supplement, error);
}

static void unload(BinarySymbolizer *self)
{
    g_clear_pointer(&self->dwarf, dwarf_index_free);
    g_clear_pointer(&self->plt, plt_free);
    g_clear_pointer(&self->symbols, symbol_table_free);
}

static void load(BinarySymbolizer *self)
{
    const ElfFile *file = binary_file(self->binary);
    const char *path = binary_path(self->binary);

    g_autoptr(GError) error = NULL;
    g_autoptr(ElfFile) debug_file = NULL;
    g_autofree char *debug_path = NULL;
    if (debug_file_has_dwarf(file))
        self->dwarf = load_dwarf(self, file, path, &error);
    else if ((debug_file = debug_file_find(file, path, self->debug_root, &debug_path, &error)))
        self->dwarf = load_dwarf(self, debug_file, debug_path, &error);
    self->symbols = symbol_table_read(self->binary, debug_file);
    self->plt = plt_new(file, self->symbols);

    if (binary_has_changed(self->binary)) {
        note_overwritten(self);
        unload(self);
    }
    note_unusable(self, error);
}

static void prepare(Symbolizer *base, G_GNUC_UNUSED const uint64_t *addresses,
                    G_GNUC_UNUSED size_t count)
{
    BinarySymbolizer *self = (BinarySymbolizer *)base;
    if (!self->is_loaded)
        load(self);
    self->is_loaded = true;
}

static const char *demangled(BinarySymbolizer *self, const char *name)
{
    char *text = g_hash_table_lookup(self->demangled, name);
    if (!text) {
        text = demangle(name);
        g_hash_table_insert(self->demangled, (char *)name, text);
    }
    return text;
}

static void use_public_name(const BinarySymbolizer *self, SymbolLine *line)
{
    const char *name = symbol_table_public_name(self->symbols, line->system_name);
    if (!name)
        name = symbol_table_public_name(self->symbols, line->function);
    if (name && !demangle_is_mangled(name))
        line->function = line->system_name = name;
}

/* DWARF's name is the one that inlined copies get too, so it stands unless it is missing or, as
 * with -gline-tables-only, lacks the scopes that the symbol has. */
static void name_by_symbol(BinarySymbolizer *self, const char *symbol, SymbolLine *line)
{
    if (!line->function[0]) {
        line->function = demangled(self, symbol);
        use_public_name(self, line);
    } else if (!demangle_is_mangled(line->system_name) && !strstr(line->function, "::") &&
               demangle_is_mangled(symbol) && strstr(demangled(self, symbol), "::")) {
        line->function = demangled(self, symbol);
    }
    line->system_name = symbol;
}

/* Names code that has no symbol, and returns its start or 0. */
static uint64_t name_by_place(BinarySymbolizer *self, uint64_t address, SymbolLine *line)
{
    g_clear_pointer(&self->function, g_free);
    g_clear_pointer(&self->system_name, g_free);

    FunctionSymbol code;
    uint64_t end;
    if (plt_find(self->plt, address, &code)) {
        self->function = g_strconcat(demangled(self, code.name), "@plt", NULL);
        self->system_name = g_strconcat(code.name, "@plt", NULL);
    } else if (unwind_table_function(binary_unwind_table(self->binary), address, &code.start,
                                     &end)) {
        g_autofree char *file_name = g_path_get_basename(binary_path(self->binary));
        self->function = g_strdup_printf("%s+0x%" PRIx64, file_name, code.start);
        self->system_name = g_strdup(self->function);
    } else {
        if (binary_has_changed(self->binary))
            note_overwritten(self);
        return 0;
    }
    line->function = self->function;
    line->system_name = self->system_name;
    return code.start;
}

static Symbol find(Symbolizer *base, uint64_t address)
{
    BinarySymbolizer *self = (BinarySymbolizer *)base;
    if (!self->symbols)
        return (Symbol){0};

    uint64_t start = 0;
    self->lines.count = 0;
    if (self->dwarf) {
        start = dwarf_index_find(self->dwarf, address, &self->lines);
        note_unusable(self, dwarf_index_trouble(self->dwarf));
    }
    vec_each (line, &self->lines)
        use_public_name(self, line);
    if (!self->lines.count)
        vec_push(&self->lines, (SymbolLine){.function = "", .system_name = "", .file = ""});

    SymbolLine *real = vec_last(&self->lines);
    FunctionSymbol symbol;
    if (symbol_table_find(self->symbols, address, &symbol)) {
        name_by_symbol(self, symbol.name, real);
        start = symbol.start;
    } else if (!real->function[0] && !(start = name_by_place(self, address, real))) {
        return (Symbol){0};
    }
    return (Symbol){start, self->lines.items, self->lines.count};
}

static uint64_t other_part(SymbolTable *symbols, const char *name)
{
    const char *suffix = strstr(name, ".cold");
    g_autofree char *other =
        suffix ? g_strndup(name, (size_t)(suffix - name)) : g_strconcat(name, ".cold", NULL);
    return symbol_table_start_of(symbols, name) ? symbol_table_start_of(symbols, other) : 0;
}

bool symbolizer_find_part(Symbolizer *symbolizer, uint64_t address, SymbolPart *part)
{
    BinarySymbolizer *self = (BinarySymbolizer *)symbolizer;
    g_assert(symbolizer->methods->find == find);
    prepare(symbolizer, &address, 1);
    *part = (SymbolPart){0};
    if (!self->symbols)
        return false;

    FunctionSymbol code;
    if (symbol_table_find(self->symbols, address, &code))
        *part = (SymbolPart){code.start, code.end, other_part(self->symbols, code.name)};
    else if (plt_find(self->plt, address, &code))
        *part = (SymbolPart){.start = code.start, .end = code.end};
    else
        return (self->dwarf &&
                dwarf_index_bounds(self->dwarf, address, &part->start, &part->end)) ||
               unwind_table_function(binary_unwind_table(self->binary), address, &part->start,
                                     &part->end);
    return true;
}

static void clear(Symbolizer *base)
{
    BinarySymbolizer *self = (BinarySymbolizer *)base;
    unload(self);
    vec_clear(&self->lines);
    g_free(self->function);
    g_free(self->system_name);
    g_hash_table_unref(self->demangled);
    g_free(self->debug_root);
    binary_unref(self->binary);
}

Symbolizer *symbolizer_new_with_debug_root(Binary *binary, const char *debug_root)
{
    static const SymbolizerMethods methods = {prepare, find, clear};
    BinarySymbolizer *self = g_new0(BinarySymbolizer, 1);
    self->base.methods = &methods;
    self->binary = binary_ref(binary);
    self->debug_root = g_strdup(debug_root);
    self->demangled = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return &self->base;
}

Symbolizer *symbolizer_new_for_binary(Binary *binary)
{
    return symbolizer_new_with_debug_root(binary, DEBUG_FILE_ROOT);
}
