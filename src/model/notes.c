#include "model/notes.h"

#include "base/units.h"
#include "model/pauses.h"

static const struct {
    Subject subject;
    const char *what;
    const char *effect;
} LOSSES[LOSS_KIND_COUNT] = {
    [LOSS_CPU_SAMPLES] = {SUBJECT_CPU, "CPU samples", "their time has no stack"},
    [LOSS_TASK_EVENTS] = {SUBJECT_ALL, "task events", "threads, names and waits may be missing"},
    [LOSS_ALLOCATIONS] = {SUBJECT_HEAP, "allocations", "heap figures are too low"},
    [LOSS_FREES] = {SUBJECT_HEAP, "frees", "blocks that were freed may look live"},
    [LOSS_ZONES] = {SUBJECT_ZONES, "zone events", "zones are missing"},
    [LOSS_ANNOTATIONS] = {SUBJECT_ALL, "annotations", "messages, labels and the like are missing"},
    [LOSS_GC_EVENTS] = {SUBJECT_GC, "collector events",
                        "collections and their allocations are missing"},
};

void notes_add(Notes *notes, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    vec_each (note, notes) {
        if (g_str_equal(*note, text))
            return;
    }
    vec_push(notes, g_steal_pointer(&text));
}

void notes_add_all(Notes *notes, const Notes *others)
{
    vec_each (note, others)
        notes_add(notes, "%s", *note);
}

const char *notes_loss_key(LossKind kind)
{
    static const char *const KEYS[LOSS_KIND_COUNT] = {
        [LOSS_CPU_SAMPLES] = "cpu_samples",
        [LOSS_TASK_EVENTS] = "task_events",
        [LOSS_ALLOCATIONS] = "allocations",
        [LOSS_FREES] = "frees",
        [LOSS_ZONES] = "zones",
        [LOSS_ANNOTATIONS] = "annotations",
        [LOSS_GC_EVENTS] = "gc_events",
    };
    return KEYS[kind];
}

char *notes_loss_text(LossKind kind, int64_t count)
{
    return g_strdup_printf("%s %s were lost, so %s", units_count(count).text, LOSSES[kind].what,
                           LOSSES[kind].effect);
}

static bool bears_on(Subject a, Subject b)
{
    return a == b || a == SUBJECT_ALL || b == SUBJECT_ALL;
}

static void add_gaps(Notes *notes, const Selection *selection)
{
    const Recording *recording = selection->recording;
    if (!recording->has_settings)
        notes_add(notes, "the trace is incomplete: it ends before any data");
    else if (!recording_is_complete(recording))
        notes_add(notes,
                  "the trace is incomplete: it ends at %s, and is still being written or was cut "
                  "short",
                  units_time(recording->end_ns).text);
    if (recording->first_segment)
        notes_add(notes, NOTE_LATE_START " %s", units_time(recording->start_ns).text);
    if (selection->from_ns > recording->end_ns)
        notes_add(notes, "nothing was recorded in the range: the data before it ends at %s",
                  units_time(recording->end_ns).text);
}

void notes_add_recording(Notes *notes, const Selection *selection, Subject subject)
{
    const Recording *recording = selection->recording;
    add_gaps(notes, selection);
    int64_t paused_ns =
        pauses_total_ns(recording, selection_start_ns(selection), selection_end_ns(selection));
    if (paused_ns)
        notes_add(notes, "the recording was paused for %s, in which nothing new was recorded",
                  units_time(paused_ns).text);

    vec_each (warning, &recording->warnings) {
        if (bears_on(warning->subject, subject))
            notes_add(notes, "%s", warning->text);
    }
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        if (!recording->losses[kind] || !bears_on(LOSSES[kind].subject, subject))
            continue;
        g_autofree char *text = notes_loss_text(kind, recording->losses[kind]);
        notes_add(notes, "%s", text);
    }

    int64_t stray_count = 0;
    vec_each (heap, selection->heaps)
        stray_count += (*heap)->stray_free_count;
    if (stray_count && bears_on(SUBJECT_HEAP, subject))
        notes_add(notes, "%s frees name no live block, and are ignored",
                  units_count(stray_count).text);
}

void notes_clear(Notes *notes)
{
    vec_each (note, notes)
        g_free(*note);
    vec_clear(notes);
}
