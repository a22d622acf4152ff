#include "symbols/symbol_table.h"

#include "symbols/demangle.h"
#include "symbols/machine.h"
#include "symbols/range_index.h"

enum {
    MAX_JUMP_BYTES = 16,
    VERSYM_IS_HIDDEN = 0x8000, /* in .gnu.version: not the version that new programs link to */
};

typedef enum {
    AUDIENCE_EVERYONE,
    AUDIENCE_OLD_PROGRAMS, /* cfree@GLIBC_2.2.5 */
    AUDIENCE_THIS_FILE,
} Audience;

typedef struct {
    uint64_t start;
    uint64_t size; /* 0 if the assembly source left it out */
    const char *name;
    uint16_t section;
    bool is_weak;
    Audience audience;
} Entry;

typedef VEC(Entry) Entries;

struct SymbolTable {
    Binary *binary;
    char *strings;
    bool is_complete; /* .symtab, which has the local functions too */
    Entries functions;
    RangeIndex ranges;        /* values are indexes of `functions` */
    GHashTable *public_names; /* by private name; both are in `strings` */
    GHashTable *by_name;      /* of `functions`, NULL for namesakes; made on first use */
};

/* The more leading underscores, the more private a name. */
static size_t obscurity(const char *name)
{
    if (g_str_has_prefix(name, "__GI_")) /* glibc's aliases for its own calls */
        return SIZE_MAX;
    /* The vDSO's short aliases would make its functions look like libc's calling themselves. */
    return g_str_has_prefix(name, "__vdso_") ? 0 : strspn(name, "_");
}

/* Negative if `a` is the name that a user is more likely to know. */
static int compare_aliases(const Entry *a, const Entry *b)
{
    int order = COMPARE(a->size == 0, b->size == 0);
    if (!order)
        order = COMPARE(a->audience, b->audience);
    if (!order)
        order = COMPARE(obscurity(a->name), obscurity(b->name));
    if (!order)
        order = COMPARE(a->is_weak, b->is_weak);
    if (!order)
        order = COMPARE(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : compare_aliases(a, b);
}

static bool is_function(const SymbolTable *table, const ElfFile *file, const Elf64_Sym *symbol)
{
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= file->section_count ||
        !(file->sections[symbol->st_shndx].sh_flags & SHF_EXECINSTR))
        return false;
    /* Assembly often leaves out the type, but in .dynsym so do markers such as `etext`. */
    int type = ELF64_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && (table->is_complete || symbol->st_size));
}

static Audience audience_of(const Elf64_Sym *symbol, const char *name, Elf64_Versym version)
{
    if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        ELF64_ST_VISIBILITY(symbol->st_other) == STV_HIDDEN)
        return AUDIENCE_THIS_FILE;
    const char *at = strchr(name, '@');
    bool is_old = (at && at[1] != '@') || (version & VERSYM_IS_HIDDEN);
    return is_old ? AUDIENCE_OLD_PROGRAMS : AUDIENCE_EVERYONE;
}

static Elf64_Versym *read_versions(const ElfFile *file, size_t symbol_count)
{
    const Elf64_Shdr *section = elf_file_section_of_type(file, SHT_GNU_versym);
    bool fits = section && section->sh_size == symbol_count * sizeof(Elf64_Versym);
    return fits ? elf_file_read_section(file, section) : NULL;
}

/* Lists every function symbol of the file's table of that type, aliases included. */
static bool read_entries(SymbolTable *table, const ElfFile *file, uint32_t type, Entries *entries)
{
    const Elf64_Shdr *section = file ? elf_file_section_of_type(file, type) : NULL;
    const Elf64_Shdr *strings = section ? elf_file_section_at(file, section->sh_link) : NULL;
    g_autofree Elf64_Sym *symbols = strings ? elf_file_read_section(file, section) : NULL;
    if (!symbols || !(table->strings = elf_file_read_section(file, strings)))
        return false;

    table->is_complete = type == SHT_SYMTAB;
    size_t count = section->sh_size / sizeof *symbols;
    g_autofree Elf64_Versym *versions = table->is_complete ? NULL : read_versions(file, count);
    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[i];
        if (symbol->st_name >= strings->sh_size || !is_function(table, file, symbol))
            continue;
        const char *name = table->strings + symbol->st_name;
        if (!name[0] || g_str_has_prefix(name, ".annobin")) /* a note about compiler flags */
            continue;
        vec_push(entries, (Entry){
                              .start = symbol->st_value,
                              .size = symbol->st_size,
                              .name = name,
                              .section = symbol->st_shndx,
                              .audience = audience_of(symbol, name, versions ? versions[i] : 0),
                              .is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK,
                          });
    }

    /* Names share their tails, so no version may be cut off until all have been seen. */
    vec_each (entry, entries)
        *strchrnul(entry->name, '@') = '\0';
    return true;
}

static void add_function(SymbolTable *table, Entry entry, uint64_t end)
{
    range_index_add(&table->ranges, entry.start, end, (uint32_t)table->functions.count);
    vec_push(&table->functions, entry);
}

/* Keeps one of the sorted entries for each address. */
static void index_entries(SymbolTable *table, const ElfFile *file, const Entries *entries)
{
    uint64_t covered_end = 0;
    for (size_t first = 0, next = 0; first < entries->count; first = next) {
        Entry best = entries->items[first];
        for (next++; next < entries->count && entries->items[next].start == best.start; next++) {
            const char *alias = entries->items[next].name;
            if (alias[0] == '_' && !demangle_is_mangled(alias))
                g_hash_table_insert(table->public_names, (char *)alias, (char *)best.name);
        }

        if (best.size) {
            add_function(table, best, best.start + best.size);
            covered_end = MAX(covered_end, best.start + best.size);
        } else if (best.start >= covered_end) { /* or it is only a label in a function */
            const Elf64_Shdr *section = &file->sections[best.section];
            uint64_t end = section->sh_addr + section->sh_size;
            if (next < entries->count)
                end = MIN(end, entries->items[next].start);
            add_function(table, best, end);
        }
    }
}

/* In many kernels an exported function of the vDSO is one jump to a static one that does its work.
 * The vDSO is always stripped, and that body is where the time goes. */
static void name_jump_targets(SymbolTable *table)
{
    const ElfFile *file = binary_file(table->binary);
    const UnwindTable *unwind = binary_unwind_table(table->binary);
    for (size_t i = 0, count = table->functions.count; i < count; i++) {
        Entry entry = table->functions.items[i];
        const Elf64_Shdr *section = elf_file_section_at(file, entry.section);
        uint8_t code[MAX_JUMP_BYTES];
        uint64_t target, end;
        if (section && entry.size <= sizeof code &&
            elf_file_read_into(file, section->sh_offset + entry.start - section->sh_addr,
                               entry.size, code) &&
            machine_decode_jump(code, entry.size, entry.start, &target) &&
            !range_index_greatest(&table->ranges, target) &&
            unwind_table_function(unwind, target, &entry.start, &end))
            add_function(table, entry, end);
    }
}

SymbolTable *symbol_table_read(Binary *binary, const ElfFile *debug_file)
{
    SymbolTable *table = g_new0(SymbolTable, 1);
    table->binary = binary;
    table->public_names = g_hash_table_new(g_str_hash, g_str_equal);

    const struct {
        const ElfFile *file;
        uint32_t type;
    } sources[] = {
        {debug_file, SHT_SYMTAB},
        {binary_file(binary), SHT_SYMTAB},
        {binary_file(binary), SHT_DYNSYM},
    };
    Entries entries = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (read_entries(table, sources[i].file, sources[i].type, &entries)) {
            vec_sort(&entries, compare_entries);
            index_entries(table, sources[i].file, &entries);
            break;
        }
    }
    vec_clear(&entries);

    if (binary_is_vdso(binary) && !table->is_complete)
        name_jump_targets(table);
    return table;
}

void symbol_table_free(SymbolTable *table)
{
    if (!table)
        return;
    g_hash_table_unref(table->public_names);
    g_clear_pointer(&table->by_name, g_hash_table_unref);
    range_index_clear(&table->ranges);
    vec_clear(&table->functions);
    g_free(table->strings);
    g_free(table);
}

/* A symbol with no size ends with its unwind entry. If it has none, it runs up to the next symbol,
 * but only where no function's symbol can be missing, and never over code that has an entry. */
static bool sizeless_reaches(const SymbolTable *table, uint64_t start, uint64_t address)
{
    const UnwindTable *unwind = binary_unwind_table(table->binary);
    uint64_t function_start, function_end;
    if (unwind_table_function(unwind, start, &function_start, &function_end))
        return address < function_end;
    return table->is_complete &&
           !unwind_table_function(unwind, address, &function_start, &function_end);
}

bool symbol_table_find(SymbolTable *table, uint64_t address, FunctionSymbol *symbol)
{
    const Range *range = range_index_greatest(&table->ranges, address);
    if (!range)
        return false;
    const Entry *entry = &table->functions.items[range->value];
    if (!entry->size && !sizeless_reaches(table, entry->start, address))
        return false;
    *symbol = (FunctionSymbol){entry->name, entry->start, range->end};
    return true;
}

uint64_t symbol_table_start_of(SymbolTable *table, const char *name)
{
    if (!table->by_name) {
        table->by_name = g_hash_table_new(g_str_hash, g_str_equal);
        vec_each (entry, &table->functions) {
            bool is_taken = g_hash_table_contains(table->by_name, entry->name);
            g_hash_table_insert(table->by_name, (char *)entry->name, is_taken ? NULL : entry);
        }
    }
    const Entry *entry = g_hash_table_lookup(table->by_name, name);
    return entry ? entry->start : 0;
}

const char *symbol_table_public_name(const SymbolTable *table, const char *name)
{
    return g_hash_table_lookup(table->public_names, name);
}
