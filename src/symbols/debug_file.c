#include "symbols/debug_file.h"

#include "base/error.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHECKSUM_BLOCK_BYTES = 64 * 1024
};

typedef struct {
    BuildId build_id;
    uint32_t checksum; /* counts only if there is no build id */
} Identity;

bool debug_file_has_dwarf(const ElfFile *file)
{
    return elf_file_section_named(file, ".debug_info") ||
           elf_file_section_named(file, ".zdebug_info");
}

static bool has_checksum(const ElfFile *file, uint32_t expected)
{
    char block[CHECKSUM_BLOCK_BYTES];
    uint32_t checksum = 0;
    for (uint64_t offset = 0; offset < elf_file_size(file); offset += CHECKSUM_BLOCK_BYTES) {
        size_t size = MIN(elf_file_size(file) - offset, CHECKSUM_BLOCK_BYTES);
        if (!elf_file_read_into(file, offset, size, block))
            return false;
        checksum = libdeflate_crc32(checksum, block, size);
    }
    return checksum == expected;
}

static bool check_identity(const ElfFile *file, const Identity *expected, GError **error)
{
    if (build_id_equal(&file->build_id, &expected->build_id) &&
        (expected->build_id.size || has_checksum(file, expected->checksum)))
        return true;
    return error_set(error, "belongs to another build");
}

/* Opens the first of `paths` that has that identity. An error is about the first that does not. */
static ElfFile *open_first(const GPtrArray *paths, const Identity *identity, char **found_path,
                           GError **error)
{
    g_autoptr(GError) refusal = NULL;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        GError **reason = refusal ? NULL : &refusal;
        g_autoptr(ElfFile) file = elf_file_open(path, reason);
        if (file && check_identity(file, identity, reason)) {
            if (found_path)
                *found_path = g_strdup(path);
            return g_steal_pointer(&file);
        }
        g_prefix_error(reason, "%s: ", path);
    }
    if (refusal)
        g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}

static void add_build_id_path(GPtrArray *paths, const char *root, const BuildId *id)
{
    char text[BUILD_ID_TEXT_BYTES];
    build_id_format(id, text);
    if (id->size)
        g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", root, text, text + 2));
}

/* Links are relative to where a file really is, and the entries of .build-id are often symbolic. */
static char *real_folder(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_path_get_dirname(real ? real : path);
}

/* .gnu_debuglink holds a file name, padding, and a CRC-32 of that file. */
static void add_debuglink_paths(GPtrArray *paths, const ElfFile *binary, const char *path,
                                const char *root, uint32_t *checksum)
{
    const Elf64_Shdr *section = elf_file_section_named(binary, ".gnu_debuglink");
    g_autofree char *name = elf_file_read_section(binary, section);
    if (!name || !name[0] || strlen(name) + sizeof *checksum >= section->sh_size)
        return;
    memcpy(checksum, name + section->sh_size - sizeof *checksum, sizeof *checksum);

    g_autofree char *folder = real_folder(path);
    g_autofree char *own_name = g_path_get_basename(path);
    if (strcmp(name, own_name) != 0)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, ".debug", name, NULL));
    g_ptr_array_add(paths, g_build_filename(root, folder, name, NULL));
}

ElfFile *debug_file_find(const ElfFile *binary, const char *path, const char *root,
                         char **found_path, GError **error)
{
    Identity identity = {.build_id = binary->build_id};
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_build_id_path(paths, root, &identity.build_id);
    add_debuglink_paths(paths, binary, path, root, &identity.checksum);
    return open_first(paths, &identity, found_path, error);
}

bool debug_file_find_supplement(const ElfFile *file, const char *path, const char *root,
                                ElfFile **supplement, GError **error)
{
    *supplement = NULL;
    if (elf_file_section_named(file, ".debug_sup"))
        return error_set(error, "supplementary files in the form of DWARF 5 are not supported");

    /* The section holds a path and then a build id. */
    const Elf64_Shdr *section = elf_file_section_named(file, ".gnu_debugaltlink");
    if (!section)
        return true;
    g_autofree char *name = elf_file_read_section(file, section);
    size_t name_size = name ? strlen(name) + 1 : 0;
    if (!name || name_size >= section->sh_size)
        return error_set(error, "its link to a dwz file is damaged");
    Identity identity = {
        .build_id = build_id_from_bytes(name + name_size, section->sh_size - name_size),
    };

    g_autofree char *folder = real_folder(path);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL));
    add_build_id_path(paths, root, &identity.build_id);

    g_autoptr(GError) refusal = NULL;
    *supplement = open_first(paths, &identity, NULL, &refusal);
    if (*supplement)
        return true;
    return refusal ? error_set(error, "%s", refusal->message)
                   : error_set(error, "the dwz file %s is missing", name);
}
