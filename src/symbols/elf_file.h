/* The headers of an ELF file, and checked reads of the rest.
 *
 * libelf maps a file or reads it lazily, and neither is safe while a build may be overwriting it.
 * Here every read copies, and fails if the file has changed since it was opened. An ElfFile is
 * immutable, so any thread may use it. */
#pragma once

#include "base/build_id.h"

#include <elf.h>
#include <glib.h>
#include <sys/stat.h>

typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr *segments;
    size_t segment_count;
    Elf64_Shdr *sections; /* none if their table is damaged: a program runs without it */
    size_t section_count;
    BuildId build_id;

    /* Private. */
    int fd;
    const uint8_t *memory; /* takes the place of `fd` */
    uint64_t size;
    struct timespec modified;
    char *section_names;
    size_t section_names_size;
} ElfFile;

/* Fails unless this is a regular ELF file for our processor. Never opens a FIFO or a device. */
ElfFile *elf_file_open(const char *path, GError **error);

/* Borrows `memory`. */
ElfFile *elf_file_open_memory(const void *memory, size_t size, GError **error);

void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

uint64_t elf_file_size(const ElfFile *file);
bool elf_file_has_changed(const ElfFile *file);

bool elf_file_read_into(const ElfFile *file, uint64_t offset, uint64_t size, void *buffer);

/* Returns a copy for g_free, or NULL. A NUL follows it, so that no string runs off its end. */
void *elf_file_read(const ElfFile *file, uint64_t offset, uint64_t size);

/* Likewise, for the bytes of a section as they are stored. `section` may be NULL. */
void *elf_file_read_section(const ElfFile *file, const Elf64_Shdr *section);

/* Each returns NULL if there is no such thing, or if the file leaves out its contents. */
const Elf64_Shdr *elf_file_section_at(const ElfFile *file, size_t index);
const Elf64_Shdr *elf_file_section_named(const ElfFile *file, const char *name);
const Elf64_Shdr *elf_file_section_of_type(const ElfFile *file, uint32_t type);
const Elf64_Phdr *elf_file_segment_of_type(const ElfFile *file, uint32_t type);

/* True if an executable section covers the link-time `address`. */
bool elf_file_is_code(const ElfFile *file, uint64_t address);
