#include "model/profile_binary.h"

#include "base/error.h"
#include "base/text.h"
#include "model/profile_callers.h"

#include <unistd.h>

/* perf pads a short id with zeroes. */
bool profile_binary_has_build_id(const Profile *profile, const Mapping *mapping,
                                 const Binary *binary)
{
    char text[BUILD_ID_TEXT_BYTES];
    size_t length = strlen(build_id_format(binary_build_id(binary), text));
    const char *wanted = profile_text(profile, mapping->build_id);
    return length && g_ascii_strncasecmp(wanted, text, length) == 0 &&
           !wanted[length + strspn(wanted + length, "0")];
}

static bool has_link_addresses(const Mapping *mapping)
{
    return mapping->flags & MAPPING_IS_LINKED || (!mapping->start && !mapping->file_offset);
}

/* A mapping ends where a segment of its file does. */
static bool has_layout_of(const Mapping *mapping, const Binary *binary)
{
    if (has_link_addresses(mapping))
        return true;
    uint64_t page_bytes = (uint64_t)getpagesize();
    uint64_t end_offset = mapping->limit - mapping->start + mapping->file_offset;
    const ElfFile *file = binary_file(binary);
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD &&
            end_offset - (segment->p_offset + segment->p_filesz) < page_bytes)
            return true;
    }
    return false;
}

static Binary *open_checked(const Profile *profile, const Mapping *mapping, const char *path,
                            bool is_vouched_for, GError **error)
{
    g_autoptr(Binary) binary = g_str_equal(path, "[vdso]") && mapping->build_id.index
                                   ? binary_open_vdso(error)
                                   : binary_open(path, path, NULL, error);
    if (!binary)
        return NULL;
    if (mapping->build_id.index && !profile_binary_has_build_id(profile, mapping, binary))
        error_set(error, "%s is not the file that was profiled: its build id differs from %s", path,
                  profile_text(profile, mapping->build_id));
    else if (!mapping->build_id.index && !is_vouched_for && !has_layout_of(mapping, binary))
        error_set(error, "%s is not the file that was profiled: its code has another size", path);
    else if (!mapping->build_id.index && !profile->is_recorded &&
             !profile_callers_fit(profile, mapping, binary))
        error_set(error, "%s is not the file that was profiled: its calls are at other addresses",
                  path);
    else
        return g_steal_pointer(&binary);
    return NULL;
}

static void add_by_build_id(GPtrArray *paths, const char *folder, const char *path, const char *id)
{
    g_autofree char *own_folder = g_build_filename(folder, id, NULL);
    g_autoptr(GDir) listing = g_dir_open(own_folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(own_folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, path, id, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, path, id, "elf", NULL));
    g_ptr_array_add(paths, g_strdup_printf("%s/%.2s/%s.debug", folder, id, id + 2));
}

static void add_by_name(GPtrArray *paths, const char *folder, const char *path)
{
    const char *name = text_basename(path);
    int folder_length = (int)(name - path);
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, path, NULL));
    g_ptr_array_add(paths, g_strdup_printf("%s/%s.debug", folder, path));
    g_ptr_array_add(paths,
                    g_strdup_printf("%s/%.*s.debug/%s.debug", folder, folder_length, path, name));
    g_ptr_array_add(paths, g_strdup_printf("%s/usr/lib/debug/%s.debug", folder, path));
}

/* Keeps in `refusal` why the first file that exists was not taken. */
static Binary *search(const Profile *profile, const Mapping *mapping, GError **refusal)
{
    const char *list = g_getenv("PPROF_BINARY_PATH");
    g_autofree char *standard = g_build_filename(g_get_home_dir(), "pprof", "binaries", NULL);
    g_auto(GStrv) folders = g_strsplit(list && *list ? list : standard, ":", -1);
    const char *path = profile_text(profile, mapping->path);
    const char *id = profile_text(profile, mapping->build_id);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (char **folder = folders; *folder; folder++) {
        if (strlen(id) > 2 && !strchr(id, '/'))
            add_by_build_id(paths, **folder ? *folder : ".", path, id);
        if (*path)
            add_by_name(paths, **folder ? *folder : ".", path);
    }
    for (guint i = 0; i < paths->len; i++) {
        Binary *binary =
            g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR)
                ? open_checked(profile, mapping, paths->pdata[i], true, *refusal ? NULL : refusal)
                : NULL;
        if (binary)
            return binary;
    }
    return NULL;
}

/* A build id settles which file is right, and then the original, which has the code, is best.
 * Without one, the user's word counts for more than a path from what may be another machine. */
Binary *profile_binary_open(const Profile *profile, MappingId id, GError **error)
{
    const Mapping *mapping = profile_mapping(profile, id);
    const char *path = profile_text(profile, mapping->path);
    bool is_given = mapping->flags & MAPPING_IS_GIVEN;
    g_autoptr(GError) own_refusal = NULL;
    g_autoptr(Binary) own =
        *path ? open_checked(profile, mapping, path, is_given, &own_refusal) : NULL;
    if (own && (is_given || mapping->build_id.index))
        return g_steal_pointer(&own);

    g_autoptr(GError) refusal = NULL;
    Binary *found = search(profile, mapping, &refusal);
    if (found || own)
        return found ? found : g_steal_pointer(&own);
    if (refusal || own_refusal)
        g_propagate_error(error,
                          refusal ? g_steal_pointer(&refusal) : g_steal_pointer(&own_refusal));
    else
        error_set(error, "the profile does not name its binary");
    return NULL;
}

bool profile_binary_address(const Mapping *mapping, const Binary *binary, uint64_t address,
                            uint64_t *link_address)
{
    const ElfFile *file = binary_file(binary);
    bool is_linked = has_link_addresses(mapping) || file->header.e_type == ET_EXEC;
    uint64_t offset = address - mapping->start + mapping->file_offset;
    uint64_t page_mask = (uint64_t)getpagesize() - 1;
    for (size_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *code = &file->segments[i];
        if (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
            continue;
        /* A file of debug data keeps the addresses of its segments, but not their offsets. */
        *link_address = is_linked        ? address
                        : code->p_filesz ? offset - code->p_offset + code->p_vaddr
                        : mapping->file_offset
                            ? address - mapping->start + (code->p_vaddr & ~page_mask)
                            : offset;
        if (*link_address - code->p_vaddr < code->p_memsz)
            return true;
        /* perf's call chains have offsets in the file, and come with no range. */
        if (!mapping->limit && !(mapping->flags & MAPPING_IS_LINKED) &&
            file->header.e_type == ET_EXEC && offset - code->p_offset < code->p_filesz) {
            *link_address = offset - code->p_offset + code->p_vaddr;
            return true;
        }
    }
    return false;
}
