/* The readers of line tables and of JITs' perf maps. */
#include "fuzz.h"

#include "symbols/line_table.h"
#include "symbols/symbolizer.h"

#include <unistd.h>

enum {
    CODE_START = 0x10000,
    CODE_BYTES = 0x400,
    LOOK_UPS = 16,
};

/* So that ASan sees the text being read. */
static volatile size_t text_bytes;

/* Each part is a section, and its kind a DwarfSectionId. */
void fuzz_line_table(Cursor input)
{
    DwarfImage image = {0};
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    for (Part part; part_next(&input, &part);) {
        size_t size = cursor_left(&part.bytes);
        uint8_t *copy = memcpy(g_malloc0(size + 1), part.bytes.at, size);
        g_ptr_array_add(copies, copy);
        image.sections[part.kind % DWARF_SECTION_COUNT] = (DwarfSection){copy, size};
    }
    Elf64_Shdr code = {.sh_flags = SHF_EXECINSTR, .sh_addr = CODE_START, .sh_size = CODE_BYTES};
    LineTable *table =
        line_table_read(&image, 0, "/unit", &(ElfFile){.sections = &code, .section_count = 1});
    for (uint32_t i = 0; i < LOOK_UPS; i++) {
        uint32_t file = i, line;
        line_table_find(table, CODE_START + i * CODE_BYTES / LOOK_UPS, &file, &line);
        const uint8_t *md5 = line_table_md5(table, file);
        text_bytes = strlen(line_table_path(table, file)) + (md5 ? md5[0] + md5[15] : 0U);
    }
    line_table_free(table);
}

static void take_symbol(void *calls, G_GNUC_UNUSED size_t index, const Symbol *symbol)
{
    ++*(size_t *)calls;
    for (size_t i = 0; i < symbol->line_count; i++)
        text_bytes = strlen(symbol->lines[i].function) + strlen(symbol->lines[i].system_name);
}

/* The file is read when half of it has been written, and again when it is whole. */
void fuzz_perf_map(Cursor input)
{
    uint64_t addresses[LOOK_UPS] = {UINT64_MAX, 0};
    for (size_t i = 2; i < LOOK_UPS; i++)
        addresses[i] = CODE_START + i * CODE_BYTES / LOOK_UPS;
    g_autofree char *path = NULL; /* a link to a file in memory would be refused */
    int fd = g_file_open_tmp("sonde-fuzz-XXXXXX", &path, NULL);
    g_autoptr(Symbolizer) symbolizer = symbolizer_new_for_perf_map(path);
    size_t calls = 0;
    for (size_t share = 2; share > 0; share--) {
        g_assert_true(pwrite(fd, input.at, cursor_left(&input) / share, 0) >= 0);
        symbolizer_resolve(symbolizer, addresses, LOOK_UPS, take_symbol, &calls);
    }
    unlink(path);
    close(fd);
    g_assert_cmpuint(calls, ==, (size_t)2 * LOOK_UPS);
}
