#include "agent/linkage.h"

#if defined(__x86_64__)
#include "agent/linkage_x86_64.h"
#endif

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

bool linkage_find(const void *address, Linked *module)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *module = (Linked){found.dlfo_link_map, (uintptr_t)found.dlfo_map_start,
                       (uintptr_t)found.dlfo_map_end};
    return true;
}

bool linkage_is_loaded(const Linked *module)
{
    Linked now;
    return module->map && linkage_find((void *)module->start, &now) && now.map == module->map &&
           now.start == module->start && now.end == module->end;
}

static uintptr_t value_of(const struct link_map *map, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader relocates a dynamic section only if it is writable, which the vDSO's is not. */
static const void *table_of(const struct link_map *map, ElfW(Sxword) tag)
{
    uintptr_t address = value_of(map, tag);
    return (const void *)(address && address < map->l_addr ? address + map->l_addr : address);
}

static const ElfW(Sym) * if_defines(const struct link_map *map, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)table_of(map, DT_SYMTAB) + index;
    const char *names = table_of(map, DT_STRTAB);
    return symbol->st_shndx != SHN_UNDEF && !strcmp(names + symbol->st_name, name) ? symbol : NULL;
}

/* Four words of header, a Bloom filter, the buckets, and the hashes, whose low bit ends a chain. */
static const ElfW(Sym) *
    find_by_hash(const struct link_map *map, const uint32_t *table, const char *name)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    uint32_t bucket_count = table[0], first_index = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t chained = buckets[bucket_count + index - first_index];
        const ElfW(Sym) *symbol = (chained | 1) == (hash | 1) ? if_defines(map, index, name) : NULL;
        if (symbol || chained & 1)
            return symbol;
    }
    return NULL;
}

/* Two words of header, the buckets, and for each symbol the next of its chain. */
static const ElfW(Sym) *
    find_by_old_hash(const struct link_map *map, const uint32_t *table, const char *name)
{
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *buckets = table + 2, *chain = buckets + table[0];
    const ElfW(Sym) *symbol = NULL;
    for (uint32_t index = buckets[hash % table[0]]; index && !symbol; index = chain[index])
        symbol = if_defines(map, index, name);
    return symbol;
}

const ElfW(Sym) * linkage_symbol(const struct link_map *map, const char *name)
{
    const uint32_t *table = table_of(map, DT_GNU_HASH);
    if (table)
        return find_by_hash(map, table, name);

    table = table_of(map, DT_HASH);
    return table && table[0] ? find_by_old_hash(map, table, name) : NULL;
}

void *linkage_address(const struct link_map *map, const char *name)
{
    const ElfW(Sym) *symbol = linkage_symbol(map, name);
    return symbol ? (void *)(map->l_addr + symbol->st_value) : NULL;
}

/* False for a module that another thread is still relocating. */
static bool is_ready(const struct dl_phdr_info *info, Linked *module)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_LOAD && info->dlpi_phdr[i].p_flags & PF_X)
            return linkage_find((void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr), module);
    }
    return false;
}

static int visit_one(struct dl_phdr_info *info, __attribute__((unused)) size_t size, void *context)
{
    void (**visit)(const Linked *) = context;
    Linked module;
    if (is_ready(info, &module))
        (*visit)(&module);
    return 0;
}

void linkage_each(void (*visit)(const Linked *module))
{
    dl_iterate_phdr(visit_one, (void *)&visit);
}

typedef struct {
    const Linked *runtime;
    Redirection *redirections;
    size_t count;
} Job;

static int find_rivals(struct dl_phdr_info *info, __attribute__((unused)) size_t size,
                       void *context)
{
    const Job *job = context;
    Linked module;
    if (!is_ready(info, &module) || module.map == job->runtime->map)
        return 0;
    for (size_t i = 0; i < job->count; i++) {
        if (linkage_symbol(module.map, job->redirections[i].name))
            job->redirections[i].is_ambiguous = true;
    }
    return 0;
}

/* The loader protects only the whole pages below the end of the PT_GNU_RELRO segment. */
static bool store(const struct dl_phdr_info *info, void **slot, void *value)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -page_bytes;
    bool is_data = false, is_protected = false;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && (uintptr_t)slot >= start && (uintptr_t)slot < end)
            is_data = (segment->p_flags & (PF_W | PF_X)) == PF_W;
        else if (segment->p_type == PT_GNU_RELRO)
            is_protected = page >= (start & -page_bytes) && page < (end & -page_bytes);
    }
    if (!is_data ||
        (is_protected && syscall(SYS_mprotect, page, page_bytes, (long)(PROT_READ | PROT_WRITE))))
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (is_protected)
        syscall(SYS_mprotect, page, page_bytes, (long)PROT_READ);
    return true;
}

static void redirect_table(const Job *job, const struct dl_phdr_info *info, const Linked *module,
                           ElfW(Sxword) table_tag, ElfW(Sxword) size_tag)
{
    const ElfW(Sym) *symbols = table_of(module->map, DT_SYMTAB);
    const char *names = table_of(module->map, DT_STRTAB);
    const ElfW(Rela) *table = table_of(module->map, table_tag);
    size_t count = table ? value_of(module->map, size_tag) / sizeof *table : 0;

    for (size_t k = 0; k < count; k++) {
        uint64_t type = ELF64_R_TYPE(table[k].r_info);
        void **slot = (void **)(info->dlpi_addr + table[k].r_offset);
        if ((type != RELOCATION_CALL && type != RELOCATION_ADDRESS && type != RELOCATION_DATA) ||
            (uintptr_t)slot % sizeof *slot)
            continue;
        /* Until its first use, a call's slot leads back into its own module. */
        bool may_be_unbound = type == RELOCATION_CALL && linkage_contains(module, *slot);
        if (!may_be_unbound && !linkage_contains(job->runtime, *slot))
            continue;

        const char *name = names + symbols[ELF64_R_SYM(table[k].r_info)].st_name;
        for (Redirection *each = job->redirections; each < job->redirections + job->count; each++) {
            void *real = *(void **)each->real;
            if (!real || !(*slot == real || (may_be_unbound && !each->is_ambiguous)) ||
                *name != *each->name || strcmp(name, each->name) != 0)
                continue;
            if (store(info, slot, each->hook) && module->map == job->runtime->map)
                each->own_slot = slot;
        }
    }
}

static int redirect_module(struct dl_phdr_info *info, __attribute__((unused)) size_t size,
                           void *context)
{
    Linked module;
    if (is_ready(info, &module)) {
        redirect_table(context, info, &module, DT_JMPREL, DT_PLTRELSZ);
        redirect_table(context, info, &module, DT_RELA, DT_RELASZ);
    }
    return 0;
}

void linkage_redirect(const Linked *runtime, Redirection *redirections, size_t count)
{
    for (Redirection *each = redirections; each < redirections + count; each++) {
        *(void **)each->real = linkage_address(runtime->map, each->name);
        each->own_slot = NULL;
        each->is_ambiguous = false;
    }
    Job job = {runtime, redirections, count};
    dl_iterate_phdr(find_rivals, &job);
    dl_iterate_phdr(redirect_module, &job);
}
