/* Linkers order their stubs differently, so position proves nothing. A stub is named by decoding
 * the GOT slot that it jumps through, and finding the relocation that fills that slot. */
#include "symbols/plt.h"

#include "symbols/machine.h"
#include "symbols/range_index.h"

static const char *const SECTION_NAMES[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};

struct Plt {
    const ElfFile *file;
    SymbolTable *symbols;
    const Elf64_Shdr *sections[G_N_ELEMENTS(SECTION_NAMES)]; /* NULL where absent */

    bool is_read;
    char *strings; /* .dynstr */
    VEC(const char *) names;
    RangeIndex stubs; /* values are indexes of `names` */
};

/* What is needed only while the stubs are being read. */
typedef struct {
    Elf64_Sym *imports;
    size_t import_count;
    size_t strings_size;
    GHashTable *callees;      /* names, by the address of their slot */
    VEC(uint64_t) lazy_slots; /* in the order of .rela.plt */
} Linkage;

static void read_imports(Plt *plt, Linkage *linkage)
{
    const Elf64_Shdr *symbols = elf_file_section_of_type(plt->file, SHT_DYNSYM);
    const Elf64_Shdr *strings = symbols ? elf_file_section_at(plt->file, symbols->sh_link) : NULL;
    if (strings && (plt->strings = elf_file_read_section(plt->file, strings)) &&
        (linkage->imports = elf_file_read_section(plt->file, symbols))) {
        linkage->import_count = symbols->sh_size / sizeof(Elf64_Sym);
        linkage->strings_size = strings->sh_size;
    }
}

static const char *callee_of(Plt *plt, const Linkage *linkage, const Elf64_Rela *relocation)
{
    MachineSlot kind = machine_slot_kind((uint32_t)ELF64_R_TYPE(relocation->r_info));
    size_t import = ELF64_R_SYM(relocation->r_info);
    if (kind == MACHINE_SLOT_SYMBOL && import < linkage->import_count &&
        linkage->imports[import].st_name < linkage->strings_size)
        return plt->strings + linkage->imports[import].st_name;

    /* An indirect function's symbol has the address of its resolver. */
    uint64_t address = (uint64_t)relocation->r_addend;
    FunctionSymbol resolver;
    if (kind == MACHINE_SLOT_INDIRECT && symbol_table_find(plt->symbols, address, &resolver) &&
        resolver.start == address)
        return resolver.name;
    return NULL;
}

static void read_relocations(Plt *plt, Linkage *linkage, const char *section_name)
{
    const Elf64_Shdr *section = elf_file_section_named(plt->file, section_name);
    g_autofree Elf64_Rela *relocations = elf_file_read_section(plt->file, section);
    bool is_lazy = strcmp(section_name, ".rela.plt") == 0;
    for (size_t i = 0; relocations && i < section->sh_size / sizeof *relocations; i++) {
        const char *callee = callee_of(plt, linkage, &relocations[i]);
        if (callee && callee[0])
            g_hash_table_insert(linkage->callees, GSIZE_TO_POINTER(relocations[i].r_offset),
                                (char *)callee);
        if (is_lazy)
            vec_push(&linkage->lazy_slots, relocations[i].r_offset);
    }
}

static void read_stubs(Plt *plt, const Linkage *linkage, const Elf64_Shdr *section)
{
    g_autofree uint8_t *code = elf_file_read_section(plt->file, section);
    for (size_t offset = 0; code && offset < section->sh_size;) {
        uint64_t address = section->sh_addr + offset;
        MachineStub stub;
        if (!machine_decode_stub(code + offset, section->sh_size - offset, address, &stub)) {
            offset += MACHINE_STUB_ALIGNMENT;
            continue;
        }
        if (!stub.slot && stub.relocation < linkage->lazy_slots.count)
            stub.slot = linkage->lazy_slots.items[stub.relocation];
        const char *callee = g_hash_table_lookup(linkage->callees, GSIZE_TO_POINTER(stub.slot));
        if (callee) {
            range_index_add(&plt->stubs, address, address + stub.size, (uint32_t)plt->names.count);
            vec_push(&plt->names, callee);
        }
        offset += stub.size;
    }
}

static void read_all(Plt *plt)
{
    Linkage linkage = {.callees = g_hash_table_new(NULL, NULL)};
    read_imports(plt, &linkage);
    read_relocations(plt, &linkage, ".rela.plt");
    read_relocations(plt, &linkage, ".rela.dyn");
    for (size_t i = 0; i < G_N_ELEMENTS(plt->sections); i++)
        read_stubs(plt, &linkage, plt->sections[i]);

    vec_clear(&linkage.lazy_slots);
    g_hash_table_unref(linkage.callees);
    g_free(linkage.imports);
    plt->is_read = true;
}

Plt *plt_new(const ElfFile *file, SymbolTable *symbols)
{
    Plt *plt = g_new0(Plt, 1);
    plt->file = file;
    plt->symbols = symbols;
    for (size_t i = 0; i < G_N_ELEMENTS(plt->sections); i++)
        plt->sections[i] = elf_file_section_named(file, SECTION_NAMES[i]);
    return plt;
}

void plt_free(Plt *plt)
{
    if (!plt)
        return;
    range_index_clear(&plt->stubs);
    vec_clear(&plt->names);
    g_free(plt->strings);
    g_free(plt);
}

bool plt_find(Plt *plt, uint64_t address, FunctionSymbol *stub)
{
    for (size_t i = 0; i < G_N_ELEMENTS(plt->sections) && !plt->is_read; i++) {
        const Elf64_Shdr *section = plt->sections[i];
        if (section && address - section->sh_addr < section->sh_size)
            read_all(plt);
    }
    const Range *range = range_index_least(&plt->stubs, address);
    if (range)
        *stub = (FunctionSymbol){plt->names.items[range->value], range->start, range->end};
    return range != NULL;
}
