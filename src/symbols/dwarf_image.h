/* The DWARF of a file, copied into memory for libdw.
 *
 * Given the file itself, libdw would map it, inflate every debug section with zlib whether needed
 * or not, and fail on zstd. So it is given a small ELF image of our making, which holds only the
 * sections that name addresses, already decompressed. */
#pragma once

#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

typedef enum {
    DWARF_INFO,
    DWARF_ABBREV,
    DWARF_ADDR,
    DWARF_ARANGES,
    DWARF_LINE,
    DWARF_LINE_STR,
    DWARF_RANGES,
    DWARF_RNGLISTS,
    DWARF_STR,
    DWARF_STR_OFFSETS,
    DWARF_SECTION_COUNT,
} DwarfSectionId;

/* Empty if the file has no such section. A NUL follows the last byte of every one. */
typedef struct {
    const uint8_t *data;
    size_t size;
} DwarfSection;

typedef struct {
    Dwarf *dwarf;
    DwarfSection sections[DWARF_SECTION_COUNT];

    /* Private. */
    Elf *elf;
    uint8_t *memory;
    size_t size;
} DwarfImage;

/* The image does not refer to `file` afterwards. */
DwarfImage *dwarf_image_read(const ElfFile *file, GError **error);

void dwarf_image_free(DwarfImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfImage, dwarf_image_free)
