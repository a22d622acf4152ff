#include "symbols/dwarf_image.h"

#include "base/error.h"

#include <libdeflate.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

enum {
    NAME_BYTES = 24,
    SECTION_ALIGNMENT = 8,
    HUGE_PAGE_BYTES = 2 * 1024 * 1024,
    MAX_COMPRESSION_RATIO = 4096, /* a header that claims more is damaged */
};

static const char *const SECTION_NAMES[DWARF_SECTION_COUNT] = {
    [DWARF_INFO] = ".debug_info",     [DWARF_ABBREV] = ".debug_abbrev",
    [DWARF_ADDR] = ".debug_addr",     [DWARF_ARANGES] = ".debug_aranges",
    [DWARF_LINE] = ".debug_line",     [DWARF_LINE_STR] = ".debug_line_str",
    [DWARF_RANGES] = ".debug_ranges", [DWARF_RNGLISTS] = ".debug_rnglists",
    [DWARF_STR] = ".debug_str",       [DWARF_STR_OFFSETS] = ".debug_str_offsets",
};

/* The start of an image. The contents of the sections follow. */
typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr null_section;
    Elf64_Shdr names_section;
    Elf64_Shdr sections[DWARF_SECTION_COUNT];
    char names[1 + DWARF_SECTION_COUNT][NAME_BYTES];
} Preamble;

/* How the file stores a section. */
typedef struct {
    uint64_t offset;
    uint64_t stored_size;
    uint64_t size;
    uint32_t compression; /* ELFCOMPRESS_*, or 0 */
} Stored;

static bool take_header(const ElfFile *file, Stored *stored, void *header, size_t size)
{
    if (stored->stored_size < size || !elf_file_read_into(file, stored->offset, size, header))
        return false;
    stored->offset += size;
    stored->stored_size -= size;
    return true;
}

/* Leaves `stored` zeroed if there is no such section. */
static bool locate(const ElfFile *file, const char *name, Stored *stored)
{
    g_autofree char *legacy_name = g_strconcat(".z", name + 1, NULL);
    const Elf64_Shdr *legacy = elf_file_section_named(file, legacy_name);
    const Elf64_Shdr *section = legacy ? legacy : elf_file_section_named(file, name);
    if (!section)
        return true;
    *stored = (Stored){section->sh_offset, section->sh_size, section->sh_size, 0};

    if (section->sh_flags & SHF_COMPRESSED) {
        Elf64_Chdr header;
        if (!take_header(file, stored, &header, sizeof header) || !header.ch_type)
            return false;
        stored->size = header.ch_size;
        stored->compression = header.ch_type;
    } else if (legacy) {
        struct __attribute__((packed)) {
            char magic[4];
            uint64_t big_endian_size;
        } header;
        if (!take_header(file, stored, &header, sizeof header))
            return false;
        stored->size = GUINT64_FROM_BE(header.big_endian_size);
        stored->compression = ELFCOMPRESS_ZLIB;
    }
    return stored->stored_size <= elf_file_size(file) &&
           stored->size / MAX_COMPRESSION_RATIO <= stored->stored_size;
}

static bool extract(const ElfFile *file, const Stored *stored, void *output)
{
    if (!stored->compression)
        return elf_file_read_into(file, stored->offset, stored->size, output);

    g_autofree void *input = elf_file_read(file, stored->offset, stored->stored_size);
    if (input && stored->compression == ELFCOMPRESS_ZSTD)
        return ZSTD_decompress(output, stored->size, input, stored->stored_size) == stored->size;
    if (!input || stored->compression != ELFCOMPRESS_ZLIB)
        return false;

    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool inflated =
        inflater && libdeflate_zlib_decompress(inflater, input, stored->stored_size, output,
                                               stored->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return inflated;
}

/* Fills in the headers of the image, and returns its size. */
static size_t lay_out(const ElfFile *file, const Stored *stored, Preamble *preamble)
{
    Elf64_Ehdr *header = &preamble->header;
    *header = file->header;
    header->e_phoff = header->e_phnum = 0;
    header->e_shoff = offsetof(Preamble, null_section);
    header->e_shnum = 2 + DWARF_SECTION_COUNT;
    header->e_shstrndx = 1;
    preamble->names_section = (Elf64_Shdr){
        .sh_type = SHT_STRTAB,
        .sh_offset = offsetof(Preamble, names),
        .sh_size = sizeof preamble->names,
    };

    size_t size = sizeof *preamble;
    for (uint32_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        g_strlcpy(preamble->names[1 + i], SECTION_NAMES[i], NAME_BYTES);
        preamble->sections[i] = (Elf64_Shdr){
            .sh_name = (1 + i) * NAME_BYTES,
            .sh_type = stored[i].size ? SHT_PROGBITS : SHT_NOBITS,
            .sh_offset = size,
            .sh_size = stored[i].size,
        };
        size += (stored[i].size / SECTION_ALIGNMENT + 1) * SECTION_ALIGNMENT; /* room for a NUL */
    }
    return size;
}

static bool allocate(DwarfImage *image, size_t size, GError **error)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_set_errno(error, "cannot hold its debug data");
    /* All of it is about to be written, and a fault for each page costs more than the copying. */
    if (size >= HUGE_PAGE_BYTES)
        madvise(memory, size, MADV_HUGEPAGE);
    image->memory = memory;
    image->size = size;
    return true;
}

static bool fill(DwarfImage *image, const ElfFile *file, GError **error)
{
    Stored stored[DWARF_SECTION_COUNT] = {0};
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        if (!locate(file, SECTION_NAMES[i], &stored[i]))
            return error_set(error, "%s is damaged", SECTION_NAMES[i]);

    Preamble preamble = {0};
    if (!allocate(image, lay_out(file, stored, &preamble), error))
        return false;
    memcpy(image->memory, &preamble, sizeof preamble);

    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        uint8_t *data = image->memory + preamble.sections[i].sh_offset;
        if (!extract(file, &stored[i], data))
            return error_set(error, "%s is damaged", SECTION_NAMES[i]);
        image->sections[i] = (DwarfSection){data, stored[i].size};
    }
    return true;
}

static void initialize_libelf(void)
{
    elf_version(EV_CURRENT);
}

static bool hand_to_libdw(DwarfImage *image, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_libelf);

    image->elf = elf_memory((char *)image->memory, image->size);
    if (!image->elf)
        return error_set(error, "%s", elf_errmsg(-1));
    image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    return image->dwarf || error_set(error, "%s", dwarf_errmsg(-1));
}

DwarfImage *dwarf_image_read(const ElfFile *file, GError **error)
{
    DwarfImage *image = g_new0(DwarfImage, 1);
    if (!fill(image, file, error) || !hand_to_libdw(image, error))
        g_clear_pointer(&image, dwarf_image_free);
    return image;
}

void dwarf_image_free(DwarfImage *image)
{
    if (!image)
        return;
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    if (image->memory)
        munmap(image->memory, image->size);
    g_free(image);
}
