#include "symbols/data_names.h"

#include "symbols/machine.h"
#include "symbols/range_index.h"

typedef struct {
    Elf64_Sym *symbols;
    size_t count;
    char *strings;
    size_t strings_size;
} Table;

struct DataNames {
    Table all;
    Table dynamic;
    VEC(DataName) names;
    RangeIndex ranges; /* values are indexes of `names` */
};

static Table read_table(const ElfFile *file, uint32_t type)
{
    const Elf64_Shdr *symbols = elf_file_section_of_type(file, type);
    const Elf64_Shdr *strings = symbols ? elf_file_section_at(file, symbols->sh_link) : NULL;
    Table table = {0};
    if (strings && (table.strings = elf_file_read_section(file, strings)) &&
        (table.symbols = elf_file_read_section(file, symbols))) {
        table.count = symbols->sh_size / sizeof *table.symbols;
        table.strings_size = strings->sh_size;
    }
    return table;
}

static const char *name_in(const Table *table, size_t index)
{
    return index < table->count && table->symbols[index].st_name < table->strings_size
               ? table->strings + table->symbols[index].st_name
               : "";
}

static void add(DataNames *names, uint64_t start, uint64_t size, DataName name)
{
    if (name.name && !*name.name)
        return;
    range_index_add(&names->ranges, start, start + size, (uint32_t)names->names.count);
    vec_push(&names->names, name);
}

static void add_slots(DataNames *names, const ElfFile *file, const char *section_name)
{
    const Elf64_Shdr *section = elf_file_section_named(file, section_name);
    g_autofree Elf64_Rela *relocations = elf_file_read_section(file, section);
    for (size_t i = 0; relocations && i < section->sh_size / sizeof *relocations; i++) {
        const Elf64_Rela *slot = &relocations[i];
        MachineSlot kind = machine_slot_kind((uint32_t)ELF64_R_TYPE(slot->r_info));
        DataName name = {.target = (uint64_t)slot->r_addend, .is_slot = true};
        if (kind == MACHINE_SLOT_SYMBOL)
            name.name = name_in(&names->dynamic, ELF64_R_SYM(slot->r_info));
        if (kind != MACHINE_SLOT_OTHER)
            add(names, slot->r_offset, 1, name);
    }
}

DataNames *data_names_read(const ElfFile *file)
{
    DataNames *names = g_new0(DataNames, 1);
    names->all = read_table(file, SHT_SYMTAB);
    names->dynamic = read_table(file, SHT_DYNSYM);
    const Table *table = names->all.count ? &names->all : &names->dynamic;
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF)
            add(names, symbol->st_value, symbol->st_size, (DataName){.name = name_in(table, i)});
    }
    add_slots(names, file, ".rela.dyn");
    add_slots(names, file, ".rela.plt");
    return names;
}

void data_names_free(DataNames *names)
{
    g_free(names->all.symbols);
    g_free(names->all.strings);
    g_free(names->dynamic.symbols);
    g_free(names->dynamic.strings);
    vec_clear(&names->names);
    range_index_clear(&names->ranges);
    g_free(names);
}

bool data_names_find(DataNames *names, uint64_t address, DataName *found)
{
    /* A pointer variable has a relocation too, but its own name comes first. */
    const Range *range = range_index_least(&names->ranges, address);
    if (!range)
        return false;
    *found = names->names.items[range->value];
    found->offset = address - range->start;
    return true;
}
