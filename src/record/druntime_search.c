#include "record/druntime_search.h"

static bool is_written_in_d(const ElfFile *file)
{
    return elf_file_section_named(file, "minfo") || elf_file_section_named(file, "__minfo");
}

/* False if the file has no table of this type. */
static bool scan_table(const ElfFile *file, uint32_t type, uint64_t bias, DruntimeSymbols *found)
{
    const Elf64_Shdr *table = elf_file_section_of_type(file, type);
    const Elf64_Shdr *strings = table ? elf_file_section_at(file, table->sh_link) : NULL;
    g_autofree Elf64_Sym *symbols = elf_file_read_section(file, table);
    g_autofree char *names = elf_file_read_section(file, strings);
    if (!table || !strings || !symbols || !names)
        return false;
    druntime_scan(symbols, table->sh_size / sizeof *symbols, names, strings->sh_size + 1, bias,
                  found);
    return true;
}

bool druntime_search(const AddressSpace *space, ChannelCollector *description)
{
    DruntimeSymbols runtime = {0}, copies = {0};
    bool is_stripped = false;
    vec_each (mapping, &space->mappings) {
        const Binary *binary = mapping->module ? mapping->module->binary : NULL;
        if (!binary || !is_written_in_d(binary_file(binary)))
            continue;
        DruntimeSymbols found = {0};
        if (!scan_table(binary_file(binary), SHT_SYMTAB, mapping->bias, &found)) {
            is_stripped = true;
            scan_table(binary_file(binary), SHT_DYNSYM, mapping->bias, &found);
        }
        if (found.has_runtime)
            runtime = found;
        else if (found.address[DRUNTIME_COLLECTIONS])
            copies = found; /* an executable that refers to the counters has the ones in use */
    }

    for (int i = 0; i < DRUNTIME_COUNTER_COUNT; i++)
        description->counters[i] = copies.address[i] ? copies.address[i] : runtime.address[i];
    description->access = druntime_has_counters(&runtime) ? GC_ACCESS_COUNTERS
                          : runtime.has_runtime           ? GC_ACCESS_UNKNOWN
                                                          : GC_ACCESS_STRIPPED;
    return runtime.has_runtime || is_stripped;
}
