#include "model/selection.h"

#include "base/error.h"
#include "model/pool_table.h"
#include "model/zone_filter.h"
#include "model/zone_table.h"

static bool select_processes(Selection *selection, uint32_t pid, GError **error)
{
    const Recording *recording = selection->recording;
    bool found = !pid;
    for (size_t i = 0; i < recording->processes.count; i++) {
        selection->has_process[i] = !pid || recording->processes.items[i].pid == pid;
        found |= selection->has_process[i];
    }
    return found || error_set(error, "no process has the id %u; `sonde info` lists them", pid);
}

#define PROCESS_PREFIX "pid:"

typedef struct {
    bool is_process;
    uint32_t id;
    bool is_found;
} TaskId;

typedef VEC(TaskId) TaskIds;

static int compare_ids(const void *left, const void *right)
{
    const TaskId *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->is_process, b->is_process);
}

/* Sorted. Empty if the text is anything but a list of ids. */
static TaskIds parse_ids(const char *text)
{
    TaskIds ids = {0};
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++) {
        bool is_process = g_str_has_prefix(g_strstrip(*word), PROCESS_PREFIX);
        const char *digits = *word + (is_process ? strlen(PROCESS_PREFIX) : 0);
        guint64 id = 0;
        if (!g_ascii_string_to_unsigned(digits, 10, 0, UINT32_MAX, &id, NULL)) {
            vec_clear(&ids);
            break;
        }
        vec_push(&ids, (TaskId){is_process, .id = (uint32_t)id});
    }
    vec_sort(&ids, compare_ids);
    return ids;
}

static bool find_id(TaskIds *ids, TaskId wanted)
{
    size_t i = vec_partition_point(ids, id, compare_ids(id, &wanted) < 0);
    bool is_listed = false;
    for (; i < ids->count && !compare_ids(&ids->items[i], &wanted); i++)
        is_listed = ids->items[i].is_found = true;
    return is_listed;
}

static bool match_ids(Selection *selection, TaskIds *ids, GError **error)
{
    const Recording *recording = selection->recording;
    for (size_t i = 0; i < recording->threads.count; i++) {
        const Thread *thread = &recording->threads.items[i];
        uint32_t pid = recording->processes.items[thread->process].pid;
        bool is_of_process = find_id(ids, (TaskId){.is_process = true, .id = pid});
        selection->has_thread[i] = find_id(ids, (TaskId){.id = thread->tid}) || is_of_process;
    }
    vec_each (id, ids) {
        if (!id->is_found)
            return error_set(error, "no thread matches '%s%u'; `sonde info` lists them",
                             id->is_process ? PROCESS_PREFIX : "", id->id);
    }
    return true;
}

static bool match_names(Selection *selection, const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, &cause);
    if (!regex)
        return error_set_usage(error, "%s", cause->message);
    const Recording *recording = selection->recording;
    for (size_t i = 0; i < recording->threads.count; i++)
        selection->has_thread[i] = g_regex_match(regex, recording->threads.items[i].name, 0, NULL);
    return true;
}

static bool select_threads(Selection *selection, const char *pattern, GError **error)
{
    TaskIds ids = parse_ids(pattern);
    bool is_matched =
        ids.count ? match_ids(selection, &ids, error) : match_names(selection, pattern, error);
    vec_clear(&ids);
    if (!is_matched)
        return false;

    const Recording *recording = selection->recording;
    g_auto(Arena) scratch = {0};
    bool *has_match = arena_new(&scratch, bool, recording->processes.count);
    bool found = false;
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        if (selection_has_thread(selection, i))
            found = has_match[recording->threads.items[i].process] = true;
    }
    memcpy(selection->has_process, has_match, recording->processes.count * sizeof(bool));
    return found || error_set(error, "no thread matches '%s'; `sonde info` lists them", pattern);
}

static bool select_heaps(Selection *selection, GError **error)
{
    const Recording *recording = selection->recording;
    const Pool *pool = selection->pool ? pool_table_find(recording, selection->pool, error) : NULL;
    selection->heaps = pool ? &pool->heaps : &recording->heaps;
    return pool || !selection->pool;
}

static bool reaches_end(const Selection *selection)
{
    const Recording *recording = selection->recording;
    /* One that has no end yet goes on beyond its watermark. */
    int64_t last_ns = MAX(recording->end_ns, recording->watermark_ns + !recording->has_end);
    for (size_t i = 0; i < recording->processes.count; i++) {
        int64_t end_ns = MIN(recording->processes.items[i].end_ns, last_ns);
        if (selection->has_process[i] && selection->to_ns < end_ns)
            return false;
    }
    return true;
}

static bool select_zone(Selection *selection, GError **error)
{
    selection->in_zone = zone_filter_new(selection->recording, selection->zone, error);
    return selection->in_zone;
}

Selection *selection_new(Recording *recording, const Filter *filter, GError **error)
{
    zone_table_settle(recording);
    Selection *selection = g_new0(Selection, 1);
    selection->recording = recording;
    selection->from_ns = filter->from_ns;
    selection->to_ns = filter->to_ns;
    selection->thread_count = recording->threads.count;
    selection->zone = filter->zone;
    selection->pool = filter->pool;
    selection->drops_labels = filter->drops_labels;
    selection->picks_tasks = filter->pid || filter->thread;
    selection->has_process = g_new0(bool, recording->processes.count + 1);
    selection->has_thread = g_new0(bool, recording->threads.count + 1);
    memset(selection->has_thread, true, recording->threads.count * sizeof(bool));

    if (!select_heaps(selection, error) ||
        !select_processes(selection, (uint32_t)filter->pid, error) ||
        (filter->zone && !select_zone(selection, error)) ||
        (filter->thread && !select_threads(selection, filter->thread, error))) {
        selection_free(selection);
        return NULL;
    }
    selection->reaches_end = reaches_end(selection);
    return selection;
}

void selection_free(Selection *selection)
{
    if (selection->in_zone)
        zone_filter_free(selection->in_zone, selection->thread_count);
    g_free(selection->has_process);
    g_free(selection->has_thread);
    g_free(selection);
}

static const char *why_no_readings(const Selection *selection)
{
    const Recording *recording = selection->recording;
    for (size_t i = 0; i < recording->processes.count; i++) {
        if (selection->has_process[i] &&
            memory_history_last_level(&recording->processes.items[i].memory, selection->to_ns)
                .is_known)
            return NULL;
    }
    if (recording->has_settings && !recording->settings.memory_interval_ns)
        return "resident memory was not recorded (--memory-interval=0)";
    return "no memory reading was taken of the selected processes by the end of the range";
}

/* NULL if it was measured. */
static const char *why_not_measured(const Selection *selection, Subject subject)
{
    const Recording *recording = selection->recording;
    if (subject == SUBJECT_CPU && recording->has_settings &&
        recording->settings.cpu_source == CPU_SOURCE_NONE)
        return "CPU time was not recorded";
    if (subject == SUBJECT_WAIT && recording->has_settings &&
        recording->settings.wait_source == WAIT_SOURCE_NONE)
        return "waits were not recorded (--waits=off)";
    if (subject == SUBJECT_ZONES && !zone_table_has_zones(recording))
        return "this trace has no zones, which a program marks with SONDE_ZONE from <sonde.h>";
    if (subject == SUBJECT_MEMORY && selection->pool)
        return "resident memory is not measured for a pool: leave out --pool";
    if (subject == SUBJECT_MEMORY)
        return why_no_readings(selection);
    if (subject != SUBJECT_HEAP)
        return NULL;

    if (recording->has_settings && recording->settings.heap_mode == HEAP_MODE_OFF)
        return recording->settings.is_attached ? "the heap was not recorded"
                                               : "the heap was not recorded (--heap=off)";
    vec_each (heap, selection->heaps) {
        if (selection->has_process[(*heap)->process])
            return NULL;
    }
    if (selection->pool)
        return "the selected processes did not use that pool";
    return recording_is_complete(recording)
               ? "the heap was not seen"
               : "the heap was not seen before this incomplete trace ends";
}

bool selection_require(const Selection *selection, Subject subject, GError **error)
{
    const char *problem = why_not_measured(selection, subject);
    if (!problem)
        return true;

    g_autoptr(GString) message = g_string_new(problem);
    const char *separator = ": ";
    vec_each (warning, &selection->recording->warnings) {
        if (warning->subject != subject)
            continue;
        if (g_str_has_prefix(warning->text, message->str))
            g_string_assign(message, warning->text);
        else
            g_string_append_printf(message, "%s%s", separator, warning->text);
        separator = "; ";
    }
    return error_set(error, "%s", message->str);
}

int64_t selection_start_ns(const Selection *selection)
{
    return CLAMP(selection->from_ns, selection->recording->start_ns, selection->recording->end_ns);
}

int64_t selection_end_ns(const Selection *selection)
{
    return CLAMP(selection->to_ns, selection_start_ns(selection), selection->recording->end_ns);
}
