#include "symbols/binary.h"

#include "base/error.h"
#include "base/units.h"
#include "unwind/machine.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VDSO_PATH "[vdso]"

struct Binary {
    atomic_uint references;
    char *path;
    ElfFile *file;
    bool is_vdso;

    pthread_mutex_t unwind_lock; /* held to fill the rest */
    atomic_bool has_unwind_table;
    UnwindTable unwind_table;
    void *unwind_frames;
    void *unwind_index;
};

static Binary *binary_new(ElfFile *file, const char *path)
{
    Binary *binary = g_new0(Binary, 1);
    atomic_init(&binary->references, 1);
    binary->path = g_strdup(path);
    binary->file = file;
    pthread_mutex_init(&binary->unwind_lock, NULL);
    return binary;
}

static bool check_identity(const ElfFile *file, const BuildId *expected, GError **error)
{
    if (!elf_file_segment_of_type(file, PT_LOAD))
        return error_set(error, "neither a program nor a shared library");
    if (expected && expected->size && !build_id_equal(expected, &file->build_id))
        return error_set(error, "not the file that was mapped: its build id differs");
    return true;
}

Binary *binary_open(const char *open_path, const char *path, const BuildId *expected,
                    GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(open_path, error);
    if (!file || !check_identity(file, expected, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return binary_new(g_steal_pointer(&file), path);
}

Binary *binary_open_vdso(GError **error)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header) {
        error_set(error, "this kernel has no vDSO");
        return NULL;
    }
    /* The kernel maps the whole file, which ends with its section headers. */
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    ElfFile *file = elf_file_open_memory(header, size, error);
    if (!file) {
        g_prefix_error(error, VDSO_PATH ": ");
        return NULL;
    }
    Binary *binary = binary_new(file, VDSO_PATH);
    binary->is_vdso = true;
    return binary;
}

Binary *binary_ref(Binary *binary)
{
    atomic_fetch_add(&binary->references, 1);
    return binary;
}

void binary_unref(Binary *binary)
{
    if (!binary || atomic_fetch_sub(&binary->references, 1) > 1)
        return;
    pthread_mutex_destroy(&binary->unwind_lock);
    g_free(binary->unwind_frames);
    g_free(binary->unwind_index);
    elf_file_free(binary->file);
    g_free(binary->path);
    g_free(binary);
}

const char *binary_path(const Binary *binary)
{
    return binary->path;
}

const BuildId *binary_build_id(const Binary *binary)
{
    return &binary->file->build_id;
}

const ElfFile *binary_file(const Binary *binary)
{
    return binary->file;
}

bool binary_is_vdso(const Binary *binary)
{
    return binary->is_vdso;
}

uint64_t binary_entry(const Binary *binary)
{
    return binary->file->header.e_entry;
}

bool binary_is_static(const Binary *binary)
{
    return !elf_file_segment_of_type(binary->file, PT_INTERP);
}

bool binary_has_changed(const Binary *binary)
{
    return elf_file_has_changed(binary->file);
}

bool binary_mapping_address(const Binary *binary, uint64_t file_offset, uint64_t *address)
{
    uint64_t page_mask = (uint64_t)getpagesize() - 1;
    for (size_t i = 0; i < binary->file->segment_count; i++) {
        /* lld packs several segments into one page of the file, so the flags must decide. */
        const Elf64_Phdr *segment = &binary->file->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            file_offset >= (segment->p_offset & ~page_mask) &&
            file_offset < segment->p_offset + segment->p_filesz) {
            *address = segment->p_vaddr - segment->p_offset + file_offset;
            return true;
        }
    }
    return false;
}

UnwindSpan binary_read_code(const Binary *binary, uint64_t address, uint8_t *buffer, size_t size)
{
    for (size_t i = 0; i < binary->file->segment_count; i++) {
        const Elf64_Phdr *segment = &binary->file->segments[i];
        uint64_t offset = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || offset >= segment->p_filesz)
            continue;
        offset -= MIN(offset, size / 2);
        size = MIN(size, segment->p_filesz - offset);
        if (elf_file_read_into(binary->file, segment->p_offset + offset, size, buffer))
            return (UnwindSpan){buffer, size, segment->p_vaddr + offset};
    }
    return (UnwindSpan){0};
}

bool binary_follows_call(const Binary *binary, uint64_t address)
{
    uint8_t buffer[32]; /* the longest call fits in either half */
    UnwindSpan code = binary_read_code(binary, address - 1, buffer, sizeof buffer);
    uint64_t target;
    return code.size && unwind_machine_follows_call(&code, address, &target);
}

uint8_t *binary_copy_code(const Binary *binary, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < binary->file->segment_count; i++) {
        const Elf64_Phdr *segment = &binary->file->segments[i];
        uint64_t offset = start - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && offset < segment->p_filesz &&
            end - start <= segment->p_filesz - offset)
            return elf_file_read(binary->file, segment->p_offset + offset, end - start);
    }
    return NULL;
}

int64_t binary_modified_ns(const Binary *binary)
{
    return binary->file->modified.tv_sec * NS_PER_SECOND + binary->file->modified.tv_nsec;
}

/* Leaves the copy in `owner` too. The span is empty if it cannot be read. */
static UnwindSpan read_span(const ElfFile *file, uint64_t offset, uint64_t size, uint64_t address,
                            void **owner)
{
    *owner = elf_file_read(file, offset, size);
    return *owner ? (UnwindSpan){*owner, size, address} : (UnwindSpan){0};
}

static void index_frames(Binary *binary, UnwindSpan frames)
{
    size_t count = unwind_table_from_frames(frames, NULL, 0, &binary->unwind_table);
    g_free(binary->unwind_index);
    binary->unwind_index = g_new(UnwindIndexEntry, count);
    unwind_table_from_frames(frames, binary->unwind_index, count, &binary->unwind_table);
}

static void read_unwind_table(Binary *binary)
{
    const ElfFile *file = binary->file;
    const Elf64_Phdr *header = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
    const Elf64_Shdr *section = elf_file_section_named(file, ".eh_frame");

    UnwindSpan frames = {0};
    if (section) {
        frames = read_span(file, section->sh_offset, section->sh_size, section->sh_addr,
                           &binary->unwind_frames);
    } else if (header) {
        /* With no section headers, all we know is that linkers keep the two in one segment. */
        for (size_t i = 0; i < file->segment_count && !frames.data; i++) {
            const Elf64_Phdr *load = &file->segments[i];
            if (load->p_type == PT_LOAD && header->p_vaddr - load->p_vaddr < load->p_filesz)
                frames = read_span(file, load->p_offset, load->p_filesz, load->p_vaddr,
                                   &binary->unwind_frames);
        }
    }
    if (!frames.data)
        return;

    if (header) {
        UnwindSpan index = read_span(file, header->p_offset, header->p_filesz, header->p_vaddr,
                                     &binary->unwind_index);
        if (index.data && unwind_table_from_header(index, frames, &binary->unwind_table))
            return;
    }
    if (section)
        index_frames(binary, frames);
}

const UnwindTable *binary_unwind_table(Binary *binary)
{
    if (!atomic_load(&binary->has_unwind_table)) {
        pthread_mutex_lock(&binary->unwind_lock);
        if (!atomic_load(&binary->has_unwind_table))
            read_unwind_table(binary);
        atomic_store(&binary->has_unwind_table, true);
        pthread_mutex_unlock(&binary->unwind_lock);
    }
    return &binary->unwind_table;
}

bool binary_drop_unwind_table(Binary *binary)
{
    g_clear_pointer(&binary->unwind_frames, g_free);
    g_clear_pointer(&binary->unwind_index, g_free);
    binary->unwind_table = (UnwindTable){0};
    return atomic_exchange(&binary->has_unwind_table, false);
}
