#include "model/gc_allocations.h"

#include "base/error.h"

static bool fail_without_collector(const Recording *recording, GError **error)
{
    g_autoptr(GString) message = g_string_new("no garbage collector was seen");
    const char *separator = ": ";
    vec_each (warning, &recording->warnings) {
        if (warning->subject == SUBJECT_GC) {
            g_string_append_printf(message, "%s%s", separator, warning->text);
            separator = "; ";
        }
    }
    return error_set(error, "%s", message->str);
}

bool gc_allocations_require(const Selection *selection, GError **error)
{
    const Recording *recording = selection->recording;
    const Collector *unsampled = NULL;
    Collectors collectors = collector_table_all(recording);
    vec_each (collector, &collectors) {
        if (!selection->has_process[collector->process])
            continue;
        if (collector_knows(collector, GC_KNOWS_ALLOCATIONS))
            return true;
        unsampled = collector;
    }
    if (!unsampled)
        return fail_without_collector(recording, error);
    if (recording->settings.heap_mode == HEAP_MODE_OFF && !recording->settings.is_attached)
        return error_set(error, "allocations from %s were not recorded (--heap=off)",
                         unsampled->name);
    return error_set(error, "allocations from %s were not recorded%s%s", unsampled->name,
                     *unsampled->note ? ": " : "", unsampled->note);
}

void gc_allocations_visit_collector(const Selection *selection, const Collector *collector,
                                    GcAllocationVisitor visit, void *context)
{
    vec_each (block, &collector->blocks) {
        if (!selection_has_event(selection, block->time_ns, block->origin))
            continue;
        Block sample = {.alloc_ns = block->time_ns, .size_bytes = block->size_bytes};
        visit(context,
              &(GcAllocation){collector->process, block->origin, block->time_ns, block->size_bytes,
                              weight_of(selection->recording, &sample)});
    }
}

void gc_allocations_visit(const Selection *selection, GcAllocationVisitor visit, void *context)
{
    Collectors collectors = collector_table_all(selection->recording);
    vec_each (collector, &collectors) {
        if (selection->has_process[collector->process])
            gc_allocations_visit_collector(selection, collector, visit, context);
    }
}
