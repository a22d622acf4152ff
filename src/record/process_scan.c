#include "record/process_scan.h"

#include "record/mapping_log.h"
#include "record/procfs.h"

static const int64_t MAPPINGS_FRESH_NS = 250 * NS_PER_MS;

void process_scan_threads(Session *session, Process *process)
{
    g_autoptr(GArray) tids = procfs_threads(process->pid);
    for (guint i = 0; i < tids->len; i++) {
        uint32_t tid = g_array_index(tids, uint32_t, i);
        Thread *thread =
            tasks_thread(&session->tasks, process, tid, session->journal.time.horizon_ns);
        g_autofree char *name = thread->is_scanned ? NULL : procfs_thread_name(process->pid, tid);
        if (name)
            tasks_name_thread(&session->tasks, thread, name);
        thread->is_scanned = true;
    }
}

bool process_scan_mappings(Session *session, Process *process)
{
    process->scanned_ns = MAX(session->journal.time.horizon_ns, 1);
    g_autofree char *maps = procfs_maps(process->pid);
    ProcfsMapping entry;
    for (char *rest = maps; procfs_next_mapping(&rest, &entry);) {
        const Mapping *known = address_space_find(&process->space, entry.start);
        bool is_known = known && known->module && g_str_has_prefix(entry.path, known->module->path);
        if (!entry.is_executable || is_known)
            continue;
        MappedFile file = {
            .path = entry.path, .inode = entry.inode, .start = entry.start, .end = entry.end};
        mapping_log_add(&session->journal, process, file, entry.offset,
                        timebase_now(&session->journal.time));
    }
    return maps != NULL;
}

void process_scan_mappings_if_old(Session *session, Process *process)
{
    /* A program that has only just started is still loading its libraries. */
    int64_t now_ns = session->journal.time.horizon_ns;
    int64_t fresh_ns = MIN(MAPPINGS_FRESH_NS, process->scanned_ns - process->program_start_ns);
    if (!process->scanned_ns || now_ns - process->scanned_ns > fresh_ns)
        process_scan_mappings(session, process);
}
