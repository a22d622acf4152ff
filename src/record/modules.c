#include "record/modules.h"

#include "base/error.h"
#include "base/units.h"
#include "base/vec.h"
#include "channel/stamp.h"
#include "record/procfs.h"

#include <inttypes.h>

struct ModuleSet {
    VEC(Module *) all;
    GHashTable *by_identity; /* of those that can be met again */
};

ModuleSet *modules_new(void)
{
    ModuleSet *set = g_new0(ModuleSet, 1);
    set->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return set;
}

void modules_free(ModuleSet *set)
{
    vec_each (entry, &set->all) {
        Module *module = *entry;
        g_clear_pointer(&module->binary, binary_unref);
        g_free(module->path);
        g_free(module->problem);
        g_free(module->perf_map_path);
        g_free(module);
    }
    vec_clear(&set->all);
    g_hash_table_unref(set->by_identity);
    g_free(set);
}

Module *modules_get(const ModuleSet *set, ModuleKey key)
{
    return set->all.items[key.number - 1];
}

/* Takes over the binary. */
static Module *add(ModuleSet *set, const char *identity, ModuleKind kind, const char *path,
                   Binary *binary)
{
    Module *module = g_new(Module, 1);
    *module = (Module){
        .key = {(uint32_t)set->all.count + 1},
        .kind = kind,
        .path = g_strdup(path),
        .build_id = binary ? *binary_build_id(binary) : (BuildId){0},
        .binary = binary,
    };
    vec_push(&set->all, module);
    if (identity)
        g_hash_table_insert(set->by_identity, g_strdup(identity), module);
    return module;
}

/* Without a build id, a file is the mapped one if it is the same inode and was not written since.
 * A time that is still in the future says only that some clock is wrong. */
static bool is_same_file(const char *candidate, const MappedFile *file)
{
    struct stat status;
    if (stat(candidate, &status) != 0 || (file->inode && status.st_ino != file->inode))
        return false;
    uint64_t modified_ns =
        (uint64_t)(status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec);
    return modified_ns <= file->mapped_unix_ns || modified_ns > stamp_clock_ns(CLOCK_REALTIME);
}

static Binary *open_candidate(const char *candidate, const MappedFile *file, const char *path,
                              GError **error)
{
    g_autoptr(Binary) binary = binary_open(candidate, path, &file->build_id, error);
    if (binary && !file->build_id.size && !is_same_file(candidate, file)) {
        error_set(error, "it has no build id, and has been replaced since it was loaded");
        return NULL;
    }
    return g_steal_pointer(&binary);
}

/* The process may have another root, and its file may have been deleted or replaced. */
static Binary *open_mapped(const MappedFile *file, const char *path, GError **error)
{
    g_autofree char *in_root = g_strdup_printf("/proc/%u/root%s", file->pid, path);
    Binary *binary = open_candidate(in_root, file, path, NULL);
    if (!binary && (file->build_id.size || file->inode)) {
        g_autofree char *mapping = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
                                                   file->pid, file->start, file->end);
        g_autofree char *executable = g_strdup_printf("/proc/%u/exe", file->pid);
        binary = open_candidate(mapping, file, path, NULL);
        if (!binary)
            binary = open_candidate(executable, file, path, NULL);
    }
    return binary ? binary : open_candidate(path, file, path, error);
}

static char *identity_of(const MappedFile *file, const char *path)
{
    char build_id[BUILD_ID_TEXT_BYTES];
    if (file->build_id.size)
        return g_strdup_printf("%s %s", build_id_format(&file->build_id, build_id), path);

    struct stat status = {0};
    g_autofree char *in_root = g_strdup_printf("/proc/%u/root%s", file->pid, path);
    if (stat(in_root, &status) != 0)
        stat(path, &status);
    return g_strdup_printf("%" PRIu64 ":%ju:%ju:%jd.%ld %s", file->inode, (uintmax_t)status.st_dev,
                           (uintmax_t)status.st_ino, (intmax_t)status.st_mtim.tv_sec,
                           status.st_mtim.tv_nsec, path);
}

Module *modules_for_file(ModuleSet *set, const MappedFile *file)
{
    size_t suffix = g_str_has_suffix(file->path, PROCFS_DELETED) ? strlen(PROCFS_DELETED) : 0;
    g_autofree char *path = g_strndup(file->path, strlen(file->path) - suffix);
    g_autofree char *identity = identity_of(file, path);

    Module *known = g_hash_table_lookup(set->by_identity, identity);
    if (known && known->binary && !binary_has_changed(known->binary))
        return known;

    g_autoptr(GError) error = NULL;
    Binary *binary = open_mapped(file, path, &error);
    ModuleKind kind = binary || file->is_located ? MODULE_ELF : MODULE_FILE;
    if (known && !binary && known->kind == kind)
        return known;

    Module *module = add(set, identity, kind, path, binary);
    if (!binary) {
        module->build_id = file->build_id;
        module->problem = g_strdup(error->message);
    }
    return module;
}

Module *modules_vdso(ModuleSet *set)
{
    Module *known = g_hash_table_lookup(set->by_identity, "[vdso]");
    return known ? known : add(set, "[vdso]", MODULE_ELF, "[vdso]", binary_open_vdso(NULL));
}

static Module *named(ModuleSet *set, ModuleKind kind, const char *name)
{
    Module *known = g_hash_table_lookup(set->by_identity, name);
    return known ? known : add(set, name, kind, name, NULL);
}

Module *modules_kernel(ModuleSet *set)
{
    return named(set, MODULE_KERNEL, "[kernel]");
}

Module *modules_label(ModuleSet *set, const char *label)
{
    return named(set, MODULE_LABEL, label);
}

Module *modules_of_places(ModuleSet *set, ModuleKind kind)
{
    return named(set, kind, kind == MODULE_SCRIPT ? "[script]" : "[zones]");
}

Module *modules_new_memory(ModuleSet *set, uint32_t pid, uint64_t start_unix_ns)
{
    Module *module = add(set, NULL, MODULE_MEMORY, "[anon]", NULL);
    module->perf_map_path = g_strdup_printf("/tmp/perf-%u.map", pid);
    module->perf_map_since_unix_s = (int64_t)start_unix_ns / NS_PER_SECOND - 1;
    return module;
}
