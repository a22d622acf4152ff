#include "record/smaps.h"

#include "base/text.h"
#include "base/units.h"
#include "channel/memory.h"
#include "record/agent_library.h"
#include "record/procfs.h"

#include <stdio.h>

static bool names_shared_memory(const char *path)
{
    static const char *const PREFIXES[] = {"/dev/zero", "/dev/shm/", "/memfd:", "/SYSV",
                                           "[anon_shmem:"};
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        if (g_str_has_prefix(path, PREFIXES[i]))
            return true;
    }
    return false;
}

static AreaKind kind_of(const ProcfsMapping *mapping)
{
    const char *path = mapping->path;
    if (!*path || g_str_has_prefix(path, "[anon:") ||
        (g_str_equal(path, "/dev/zero") && !mapping->is_shared))
        return AREA_ANONYMOUS;
    if (g_str_equal(path, "[heap]"))
        return AREA_BREAK;
    if (g_str_equal(path, "[stack]"))
        return AREA_MAIN_STACK;
    if (g_str_equal(path, "/memfd:" CHANNEL_MEMORY_NAME PROCFS_DELETED) ||
        g_str_has_prefix(text_basename(path), AGENT_LIBRARY_NAME))
        return AREA_PROFILER;
    return names_shared_memory(path) ? AREA_SHARED : AREA_FILE;
}

static void add_area(Smaps *smaps, char *line)
{
    ProcfsMapping mapping;
    if (!procfs_next_mapping(&line, &mapping))
        return;
    /* An area that grows while we read is listed again. */
    while (smaps->areas.count && vec_last(&smaps->areas)->end > mapping.start) {
        smaps->rss_bytes -= vec_last(&smaps->areas)->rss_bytes;
        smaps->areas.count--;
    }
    vec_push(&smaps->areas, (Area){mapping.start, mapping.end, .kind = kind_of(&mapping),
                                   .is_private_data = mapping.is_writable && !mapping.is_shared});
}

static uint64_t field_bytes(const char *line)
{
    return strtoull(strchr(line, ':') + 1, NULL, 10) * KIB;
}

static void add_field(Smaps *smaps, const char *line)
{
    Area *area = vec_last(&smaps->areas);
    if (g_str_has_prefix(line, "Rss:")) {
        area->rss_bytes = field_bytes(line);
        smaps->rss_bytes += area->rss_bytes;
    } else if (g_str_has_prefix(line, "Pss:")) {
        smaps->pss_bytes += field_bytes(line);
    } else if (g_str_has_prefix(line, "Shared_Clean:") || g_str_has_prefix(line, "Shared_Dirty:")) {
        area->has_shared_pages |= field_bytes(line) > 0;
    }
}

bool smaps_read(uint32_t tid, Smaps *smaps)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/smaps", tid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        if (!g_ascii_isupper(*line))
            add_area(smaps, line);
        else if (smaps->areas.count && strchr("RPS", *line))
            add_field(smaps, line);
    }
    free(line);
    fclose(file);
    smaps->pss_bytes = MIN(smaps->pss_bytes, smaps->rss_bytes);
    return true;
}

void smaps_clear(Smaps *smaps)
{
    vec_clear(&smaps->areas);
}
