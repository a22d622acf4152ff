#include "symbols/elf_file.h"

#include "base/error.h"
#include "symbols/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_NOTES_BYTES = 64 * 1024
};

uint64_t elf_file_size(const ElfFile *file)
{
    return file->size;
}

bool elf_file_has_changed(const ElfFile *file)
{
    if (file->memory)
        return false;
    struct stat now;
    return fstat(file->fd, &now) != 0 || (uint64_t)now.st_size != file->size ||
           now.st_mtim.tv_sec != file->modified.tv_sec ||
           now.st_mtim.tv_nsec != file->modified.tv_nsec;
}

static bool holds(const ElfFile *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

bool elf_file_read_into(const ElfFile *file, uint64_t offset, uint64_t size, void *buffer)
{
    if (!holds(file, offset, size))
        return false;
    if (file->memory) {
        memcpy(buffer, file->memory + offset, size);
        return true;
    }
    for (uint64_t done = 0; done < size;) {
        ssize_t count = pread(file->fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (uint64_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    /* A write stamps the file before it changes any byte, so checking afterwards leaves no gap. */
    return !elf_file_has_changed(file);
}

void *elf_file_read(const ElfFile *file, uint64_t offset, uint64_t size)
{
    char *bytes = holds(file, offset, size) ? g_try_malloc(size + 1) : NULL;
    if (!bytes || !elf_file_read_into(file, offset, size, bytes)) {
        g_free(bytes);
        return NULL;
    }
    bytes[size] = '\0';
    return bytes;
}

void *elf_file_read_section(const ElfFile *file, const Elf64_Shdr *section)
{
    return section ? elf_file_read(file, section->sh_offset, section->sh_size) : NULL;
}

const Elf64_Shdr *elf_file_section_at(const ElfFile *file, size_t index)
{
    if (index == SHN_UNDEF || index >= file->section_count)
        return NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): all of them were read
    return file->sections[index].sh_type == SHT_NOBITS ? NULL : &file->sections[index];
}

const Elf64_Shdr *elf_file_section_named(const ElfFile *file, const char *name)
{
    for (size_t i = 0; i < file->section_count; i++) {
        uint32_t offset = file->sections[i].sh_name;
        if (offset < file->section_names_size && strcmp(file->section_names + offset, name) == 0)
            return elf_file_section_at(file, i);
    }
    return NULL;
}

const Elf64_Shdr *elf_file_section_of_type(const ElfFile *file, uint32_t type)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].sh_type == type)
            return &file->sections[i];
    return NULL;
}

const Elf64_Phdr *elf_file_segment_of_type(const ElfFile *file, uint32_t type)
{
    for (size_t i = 0; i < file->segment_count; i++)
        if (file->segments[i].p_type == type)
            return &file->segments[i];
    return NULL;
}

bool elf_file_is_code(const ElfFile *file, uint64_t address)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if ((section->sh_flags & SHF_EXECINSTR) && address - section->sh_addr < section->sh_size)
            return true;
    }
    return false;
}

static void read_sections(ElfFile *file)
{
    const Elf64_Ehdr *header = &file->header;
    Elf64_Shdr first;
    if (!header->e_shoff || header->e_shentsize != sizeof first ||
        !elf_file_read_into(file, header->e_shoff, sizeof first, &first))
        return;

    /* Numbers too large for the file header are kept in the first section header. */
    size_t count = header->e_shnum ? header->e_shnum : (uint32_t)first.sh_size;
    size_t names_index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;

    file->sections = elf_file_read(file, header->e_shoff, count * sizeof first);
    if (!file->sections)
        return;
    file->section_count = count;

    const Elf64_Shdr *names = elf_file_section_at(file, names_index);
    if (names && (file->section_names = elf_file_read_section(file, names)))
        file->section_names_size = names->sh_size;
}

static uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static BuildId build_id_in_notes(const ElfFile *file, uint64_t offset, uint64_t size,
                                 uint64_t alignment)
{
    size = MIN(size, MAX_NOTES_BYTES);
    alignment = alignment == 8 ? 8 : 4;
    g_autofree char *notes = elf_file_read(file, offset, size);

    Elf64_Nhdr note;
    for (uint64_t at = 0; notes && at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        uint64_t name = at + sizeof note;
        uint64_t contents = align_up(name + note.n_namesz, alignment);
        if (contents + note.n_descsz > size)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            strcmp(notes + name, ELF_NOTE_GNU) == 0)
            return build_id_from_bytes(notes + contents, note.n_descsz);
        at = align_up(contents + note.n_descsz, alignment);
    }
    return (BuildId){0};
}

/* Sections come first: a debug file keeps the program's segment table, but not its layout. */
static BuildId read_build_id(const ElfFile *file)
{
    BuildId id = {0};
    for (size_t i = 0; i < file->section_count && !id.size; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if (section->sh_type == SHT_NOTE && (section->sh_flags & SHF_ALLOC || !file->segment_count))
            id = build_id_in_notes(file, section->sh_offset, section->sh_size,
                                   section->sh_addralign);
    }
    for (size_t i = 0; i < file->segment_count && !id.size; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_NOTE)
            id = build_id_in_notes(file, segment->p_offset, segment->p_filesz, segment->p_align);
    }
    return id;
}

static bool read_headers(ElfFile *file, GError **error)
{
    const Elf64_Ehdr *header = &file->header;
    if (!elf_file_read_into(file, 0, sizeof *header, &file->header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return error_set(error, "not an ELF file");
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != MACHINE_ELF_ID)
        return error_set(error, "built for another kind of processor");

    if (header->e_phnum) {
        if (header->e_phentsize == sizeof(Elf64_Phdr))
            file->segments =
                elf_file_read(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
        if (!file->segments)
            return error_set(error, "its program headers are damaged");
        file->segment_count = header->e_phnum;
    }
    read_sections(file);
    file->build_id = read_build_id(file);
    return true;
}

static bool open_regular(ElfFile *file, const char *path, GError **error)
{
    /* Merely opening a device can have effects, so look first. The flags and the second look are
     * for a path that is replaced in between. */
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set_errno(error, "cannot open");
    if (S_ISREG(status.st_mode)) {
        file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (file->fd < 0 || fstat(file->fd, &status) != 0)
            return error_set_errno(error, "cannot open");
    }
    if (!S_ISREG(status.st_mode))
        return error_set(error, "not a regular file");
    file->size = (uint64_t)status.st_size;
    file->modified = status.st_mtim;
    return true;
}

static ElfFile *elf_file_new(void)
{
    ElfFile *file = g_new0(ElfFile, 1);
    file->fd = -1;
    return file;
}

ElfFile *elf_file_open(const char *path, GError **error)
{
    ElfFile *file = elf_file_new();
    if (!open_regular(file, path, error) || !read_headers(file, error))
        g_clear_pointer(&file, elf_file_free);
    return file;
}

ElfFile *elf_file_open_memory(const void *memory, size_t size, GError **error)
{
    ElfFile *file = elf_file_new();
    file->memory = memory;
    file->size = size;
    if (!read_headers(file, error))
        g_clear_pointer(&file, elf_file_free);
    return file;
}

void elf_file_free(ElfFile *file)
{
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    g_free(file->segments);
    g_free(file->sections);
    g_free(file->section_names);
    g_free(file);
}
