#include "record/modules.h"

#include "base/error.h"
#include "base/units.h"
#include "base/vec.h"
#include "channel/stamp.h"
#include "record/procfs.h"

#include <inttypes.h>

/* Reading names again can take a tenth of a second, so each time a module may idle twice as long.
 */
static const int64_t IDLE_NS = 30 * NS_PER_SECOND;
enum {
    MAX_DOUBLINGS = 7,
    /* A file that comes back gets its old key, or readers that sum by stack would see new stacks
     * each time that a program is run. */
    REMEMBERED_MODULES = 1024,
};

struct ModuleSet {
    VEC(Module *) all; /* in the order of their keys */
    GHashTable *by_identity;
    uint32_t last_key;
    uint32_t opened;
};

ModuleSet *modules_new(void)
{
    ModuleSet *set = g_new0(ModuleSet, 1);
    set->by_identity = g_hash_table_new(g_str_hash, g_str_equal);
    return set;
}

static void forget_identity(ModuleSet *set, Module *module)
{
    if (module->identity)
        g_hash_table_remove(set->by_identity, module->identity);
    g_clear_pointer(&module->identity, g_free);
}

static void module_free(ModuleSet *set, Module *module)
{
    forget_identity(set, module);
    symbolizer_free(module->symbolizer);
    binary_unref(module->binary);
    g_free(module->path);
    g_free(module->problem);
    g_free(module->perf_map_path);
    g_free(module);
}

void modules_free(ModuleSet *set)
{
    vec_each (entry, &set->all)
        module_free(set, *entry);
    vec_clear(&set->all);
    g_hash_table_unref(set->by_identity);
    g_free(set);
}

Module *modules_get(const ModuleSet *set, ModuleKey key)
{
    size_t index = vec_partition_point(&set->all, entry, (*entry)->key.number < key.number);
    g_assert(index < set->all.count && set->all.items[index]->key.number == key.number);
    return set->all.items[index];
}

/* Takes over the binary. */
static Module *add(ModuleSet *set, const char *identity, ModuleKind kind, const char *path,
                   Binary *binary)
{
    Module *module = g_new(Module, 1);
    *module = (Module){
        .key = {++set->last_key},
        .kind = kind,
        .path = g_strdup(path),
        .build_id = binary ? *binary_build_id(binary) : (BuildId){0},
        .binary = binary,
        .is_mapped = true,
        .identity = g_strdup(identity),
    };
    vec_push(&set->all, module);
    if (identity)
        g_hash_table_insert(set->by_identity, module->identity, module);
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
    if (known)
        known->is_mapped = true;
    if (known && known->binary && !binary_has_changed(known->binary))
        return known;

    g_autoptr(GError) error = NULL;
    Binary *binary = open_mapped(file, path, &error);
    ModuleKind kind = binary || file->is_located ? MODULE_ELF : MODULE_FILE;
    set->opened += binary != NULL;
    bool was_closed = known && !known->binary && !known->problem;
    if (was_closed && binary && !known->pending_lookups &&
        build_id_equal(&known->build_id, binary_build_id(binary))) {
        known->binary = binary;
        return known;
    }
    if (known && !was_closed && !binary && known->kind == kind)
        return known;

    if (known)
        forget_identity(set, known);
    Module *module = add(set, identity, kind, path, binary);
    if (!binary) {
        module->build_id = file->build_id;
        module->problem = g_strdup(error->message);
    }
    return module;
}

uint32_t modules_opened(const ModuleSet *set)
{
    return set->opened;
}

static bool is_permanent(const Module *module)
{
    return module->binary ? binary_is_vdso(module->binary)
                          : module->kind != MODULE_ELF && module->kind != MODULE_FILE &&
                                module->kind != MODULE_MEMORY;
}

static bool close_module(ModuleSet *set, Module *module)
{
    bool was_read = module->symbolizer;
    g_clear_pointer(&module->symbolizer, symbolizer_free);
    if (module->binary && binary_has_changed(module->binary))
        forget_identity(set, module); /* its frames may have missed their names */
    g_clear_pointer(&module->binary, binary_unref);
    module->perf_map_until_unix_s =
        MIN(module->perf_map_until_unix_s, g_get_real_time() / G_USEC_PER_SEC);
    return was_read;
}

static bool drop_idle_data(Module *module, int64_t now_ns)
{
    /* A JIT's map is kept, since its path says nothing of whose it is by now. */
    bool drops_names = module->symbolizer && !module->perf_map_path &&
                       now_ns - module->named_ns >= IDLE_NS << module->idle_spells;
    if (drops_names) {
        g_clear_pointer(&module->symbolizer, symbolizer_free);
        module->idle_spells = MIN(module->idle_spells + 1, MAX_DOUBLINGS);
    }
    return (module->binary && now_ns - MAX(module->unwound_ns, module->named_ns) >= IDLE_NS &&
            binary_drop_unwind_table(module->binary)) ||
           drops_names;
}

bool modules_release(ModuleSet *set, uint32_t segment, int64_t now_ns)
{
    bool has_freed = false;
    size_t kept = 0;
    vec_each (entry, &set->all) {
        Module *module = *entry;
        bool is_needed = module->is_mapped || module->pending_lookups || is_permanent(module);
        module->is_mapped = false;
        if (!is_needed)
            has_freed |= close_module(set, module);
        else if (!module->pending_lookups)
            has_freed |= drop_idle_data(module, now_ns);

        size_t later_count = (size_t)(vec_last(&set->all) - entry);
        bool is_remembered = module->identity && kept + later_count < REMEMBERED_MODULES;
        if (is_needed || is_remembered || module->declared_in == segment + 1)
            set->all.items[kept++] = module;
        else
            module_free(set, module);
    }
    set->all.count = kept;
    return has_freed;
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
    module->perf_map_until_unix_s = INT64_MAX;
    return module;
}
