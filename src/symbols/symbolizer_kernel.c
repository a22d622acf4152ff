/* Names from /proc/kallsyms, whose lines are `ADDRESS TYPE NAME`, then `\t[MODULE]` if in one.
 *
 * The kernel formats each line as it is read, which costs far more than our parsing. It lists its
 * own image first and in order, so the file is read only as far as the addresses need. */
#include "base/vec.h"
#include "symbols/demangle.h"
#include "symbols/symbolizer_source.h"

#include <errno.h>
#include <stdio.h>

enum {
    /* The list has no sizes. A symbol runs up to the next one of its module, within reason. */
    MAX_FUNCTION_BYTES = 256 * 1024,
    /* What follows the last symbol of a module may be code that is not listed. */
    MAX_LAST_FUNCTION_BYTES = 4096,
    IMAGE = 0,
};

typedef struct {
    uint64_t address;
    uint32_t name;        /* an offset in `names` */
    uint32_t module : 31; /* IMAGE, or a hash of its name */
    uint32_t is_function : 1;
} KernelSymbol;

typedef struct {
    Symbolizer base;
    char *path;
    FILE *stream; /* while there is more to read */
    char buffer[BUFSIZ];
    bool is_opened;
    bool is_unordered; /* something other than the image has been read */
    VEC(KernelSymbol) symbols;
    VEC(char) names;

    SymbolLine line;
    char *function; /* of `line` */
} KernelSymbolizer;

/* These have the type of functions, and stand where the code ends. */
static bool is_end_marker(const char *name)
{
    return name[0] == '_' && (strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0 ||
                              g_str_has_suffix(name, "_text_end"));
}

static char *parse_address(char *text, uint64_t *address)
{
    *address = 0;
    for (; g_ascii_isxdigit(*text); text++)
        *address = *address << 4 | (uint64_t)((*text & 0xf) + (*text > '9' ? 9 : 0));
    return text;
}

/* Returns false if the line shows that addresses are hidden. */
static bool add_line(KernelSymbolizer *self, char *line)
{
    uint64_t address;
    char *rest = parse_address(line, &address);
    if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return true;
    bool is_code = strchr("tTwW", rest[1]);
    if (!address)
        return !is_code; /* per-CPU data really does start at 0 */

    char *name = rest + 3;
    size_t length = strcspn(name, "\t\n");
    uint32_t module = name[length] == '\t' ? g_str_hash(name + length) | 1 : IMAGE;
    name[length] = '\0';

    if (module != IMAGE || (self->symbols.count && address < vec_last(&self->symbols)->address))
        self->is_unordered = true;
    vec_push(&self->symbols, (KernelSymbol){
                                 .address = address,
                                 .name = (uint32_t)self->names.count,
                                 .module = module & INT32_MAX,
                                 .is_function = is_code && !is_end_marker(name),
                             });
    vec_append(&self->names, name, length + 1);
    return true;
}

static bool has_read_around(const KernelSymbolizer *self, uint64_t lowest, uint64_t highest)
{
    return !self->is_unordered && self->symbols.count && self->symbols.items[0].address <= lowest &&
           vec_last(&self->symbols)->address > highest;
}

static int compare_symbols(const void *left, const void *right)
{
    const KernelSymbol *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->name, b->name);
}

static void read_around(KernelSymbolizer *self, uint64_t lowest, uint64_t highest)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    for (;;) {
        if (has_read_around(self, lowest, highest))
            return;
        if (getline(&line, &capacity, self->stream) < 0)
            break;
        if (!add_line(self, line)) {
            symbolizer_set_note(&self->base, "Kernel functions have no names: the kernel hides "
                                             "their addresses (see kernel.kptr_restrict).");
            break;
        }
    }
    fclose(g_steal_pointer(&self->stream));
    if (self->is_unordered)
        vec_sort(&self->symbols, compare_symbols);
}

static void open_list(KernelSymbolizer *self)
{
    self->is_opened = true;
    self->stream = fopen(self->path, "re");
    if (self->stream) /* stdio would read /proc 1 KiB at a time */
        setvbuf(self->stream, self->buffer, _IOFBF, sizeof self->buffer);
    else
        symbolizer_set_note(&self->base, "Kernel functions have no names: cannot open %s: %s.",
                            self->path, g_strerror(errno));
}

static void prepare(Symbolizer *base, const uint64_t *addresses, size_t count)
{
    KernelSymbolizer *self = (KernelSymbolizer *)base;
    if (!self->is_opened)
        open_list(self);
    if (!self->stream)
        return;

    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, addresses[i]);
        highest = MAX(highest, addresses[i]);
    }
    read_around(self, lowest, highest);
}

static const KernelSymbol *function_at(const KernelSymbolizer *self, uint64_t address)
{
    const KernelSymbol *symbols = self->symbols.items;
    size_t next = vec_partition_point(&self->symbols, symbol, symbol->address <= address);

    /* Of several names for one address, the kernel lists its favourite first. */
    const KernelSymbol *best = NULL;
    for (size_t i = next; i > 0 && symbols[i - 1].address == symbols[next - 1].address; i--)
        if (symbols[i - 1].is_function)
            best = &symbols[i - 1];
    if (!best)
        return NULL;

    bool is_bounded = next < self->symbols.count && symbols[next].module == best->module &&
                      symbols[next].address - best->address <= MAX_FUNCTION_BYTES;
    return is_bounded || address - best->address < MAX_LAST_FUNCTION_BYTES ? best : NULL;
}

static Symbol find(Symbolizer *base, uint64_t address)
{
    KernelSymbolizer *self = (KernelSymbolizer *)base;
    const KernelSymbol *symbol = function_at(self, address);
    if (!symbol)
        return (Symbol){0};

    const char *name = self->names.items + symbol->name;
    g_free(self->function);
    self->function = demangle(name);
    self->line = (SymbolLine){.function = self->function, .system_name = name, .file = ""};
    return (Symbol){symbol->address, &self->line, 1};
}

static void clear(Symbolizer *base)
{
    KernelSymbolizer *self = (KernelSymbolizer *)base;
    if (self->stream)
        fclose(self->stream);
    vec_clear(&self->symbols);
    vec_clear(&self->names);
    g_free(self->function);
    g_free(self->path);
}

Symbolizer *symbolizer_new_for_kallsyms(const char *path)
{
    static const SymbolizerMethods methods = {prepare, find, clear};
    KernelSymbolizer *self = g_new0(KernelSymbolizer, 1);
    self->base.methods = &methods;
    self->path = g_strdup(path);
    return &self->base;
}

Symbolizer *symbolizer_new_for_kernel(void)
{
    return symbolizer_new_for_kallsyms("/proc/kallsyms");
}
