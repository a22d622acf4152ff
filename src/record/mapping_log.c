#include "record/mapping_log.h"

static bool is_anonymous(const char *path)
{
    return path[0] != '/' || g_str_has_prefix(path, "//") || g_str_has_prefix(path, "/dev/zero") ||
           g_str_has_prefix(path, "/anon_hugepage") || g_str_has_prefix(path, "/SYSV");
}

void mapping_log_add(Journal *journal, Process *process, MappedFile file, uint64_t file_offset,
                     int64_t time_ns)
{
    file.pid = process->pid;
    file.mapped_unix_ns = journal->time.origin_unix_ns + (uint64_t)time_ns;

    uint64_t address = file_offset; /* unless we can read the file */
    Module *module = NULL;
    if (g_str_equal(file.path, "[vdso]")) {
        module = modules_vdso(journal->modules);
        address = 0;
    } else if (!is_anonymous(file.path)) {
        module = modules_for_file(journal->modules, &file);
        if (!process->executable)
            process->executable = g_strdup(module->path);
        if (!module->binary && g_str_has_prefix(file.path, "/memfd:"))
            module = NULL; /* a JIT's second view of its code */
    }
    if (module && module->binary && !binary_mapping_address(module->binary, address, &address))
        module = NULL;
    address_space_map(
        &process->space,
        (Mapping){file.start, file.end, module ? file.start - address : 0, .module = module});
}
