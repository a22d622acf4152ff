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

static bool select_threads(Selection *selection, const char *pattern, GError **error)
{
    const Recording *recording = selection->recording;
    guint64 tid = 0;
    g_autoptr(GRegex) regex = NULL;
    if (!g_ascii_string_to_unsigned(pattern, 10, 0, UINT32_MAX, &tid, NULL)) {
        g_autoptr(GError) cause = NULL;
        regex = g_regex_new(pattern, G_REGEX_RAW, 0, &cause);
        if (!regex)
            return error_set_usage(error, "%s", cause->message);
    }

    g_auto(Arena) scratch = {0};
    bool *has_match = arena_new(&scratch, bool, recording->processes.count);
    bool found = false;
    for (size_t i = 0; i < recording->threads.count; i++) {
        const Thread *thread = &recording->threads.items[i];
        selection->has_thread[i] =
            regex ? g_regex_match(regex, thread->name, 0, NULL) : thread->tid == tid;
        if (selection_has_thread(selection, (uint32_t)i))
            found = has_match[thread->process] = true;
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
    for (size_t i = 0; i < recording->processes.count; i++) {
        int64_t end_ns = MIN(recording->processes.items[i].end_ns, recording->end_ns);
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
