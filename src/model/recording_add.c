/* Turns records into a recording. The reader has checked their syntax and the ids of a segment;
 * this checks the keys that hold for the whole recording, and the order of events. */
#include "model/recording.h"

#include "base/error.h"
#include "model/collector_table.h"
#include "model/message_table.h"
#include "model/pool_table.h"
#include "model/recording_keys.h"
#include "model/recording_memory.h"
#include "model/value_limit.h"
#include "model/zone_table.h"

static const char *keep(Recording *recording, const char *text)
{
    return stack_table_keep(&recording->stacks, text);
}

static bool add_segment(Recording *recording, const TraceSegment *segment, GError **error)
{
    if (!recording->segment_count) {
        recording->first_segment = segment->index;
        recording->start_ns = segment->index ? segment->time_ns : 0;
    }
    uint32_t expected = recording->first_segment + recording->segment_count++;
    if (segment->index != expected)
        return error_set(error, "segment %u stands where segment %u belongs", segment->index,
                         expected);
    recording->has_end = false; /* that was the end of a file of a series */
    memory_draft_reset(&recording->draft);
    recording_see_time(recording, segment->time_ns);
    return true;
}

static bool add_settings(Recording *recording, const TraceSettings *settings, GError **error)
{
    if (settings->heap_interval_bytes >= VALUE_LIMIT)
        return error_set(error, "its heap interval is impossibly large");
    recording->has_settings = true;
    recording->settings = *settings;
    recording->settings.command = keep(recording, settings->command);
    recording->settings.recorder_version = keep(recording, settings->recorder_version);
    recording->settings.stats_options = keep(recording, settings->stats_options);
    return true;
}

static bool add_process(Recording *recording, const TraceProcess *process, GError **error)
{
    if (!process->key.number)
        return error_set(error, "a process has no key");
    bool added;
    interner_add(&recording->process_keys, &process->key, sizeof process->key, &added);
    if (added)
        vec_push(&recording->processes, (Process){
                                            .pid = process->pid,
                                            .parent_pid = process->parent_pid,
                                            .command = "",
                                            .start_ns = process->time_ns,
                                            .end_ns = TIME_NEVER,
                                            .exec_ns = -1,
                                            .is_command = process->key.number == 1,
                                        });
    recording_see_time(recording, process->time_ns);
    return true;
}

static bool add_program(Recording *recording, const TraceProgram *program, GError **error)
{
    Process *process = recording_find_process(recording, program->process, error);
    if (!process)
        return false;
    process->command = keep(recording, program->command);
    recording_see_time(recording, program->time_ns);

    if (program->is_exec && program->time_ns > process->exec_ns) {
        process->exec_ns = program->time_ns;
        vec_push(&process->execs, program->time_ns);
        if (process->heap && process->heap->start_ns <= program->time_ns)
            process->heap->exec_ns = MIN(process->heap->exec_ns, program->time_ns);
        if (recording->pools)
            pool_table_exec(recording->pools, recording_process_index(recording, process),
                            program->time_ns);
    }
    return true;
}

static bool add_process_end(Recording *recording, const TraceProcessEnd *end, GError **error)
{
    Process *process = recording_find_process(recording, end->process, error);
    if (!process)
        return false;
    /* The kernel tells when, and the wait for the process, which is later, how. */
    process->end_ns = MIN(process->end_ns, end->time_ns);
    if (end->ending != ENDING_UNKNOWN) {
        process->ending = end->ending;
        process->code = end->code;
    }
    recording_see_time(recording, end->time_ns);
    return true;
}

static bool add_thread(Recording *recording, const TraceThread *thread, GError **error)
{
    Process *process = recording_find_process(recording, thread->process, error);
    if (!process)
        return false;
    if (!thread->key.number)
        return error_set(error, "a thread has no key");

    uint32_t owner = recording_process_index(recording, process);
    uint32_t index = recording_intern_thread(recording, thread->key, owner, thread->tid);
    Thread *known = &recording->threads.items[index];
    if (!known->is_declared) {
        known->process = owner;
        known->start_ns = thread->time_ns;
    }
    known->is_declared = true;
    known->tid = thread->tid; /* an exec gives its thread the leader's */
    recording_see_time(recording, thread->time_ns);
    return true;
}

static bool add_thread_name(Recording *recording, const TraceThreadName *named, GError **error)
{
    uint32_t thread;
    if (!recording_find_thread(recording, named->thread, &thread, error))
        return false;
    recording->threads.items[thread].name = keep(recording, named->name);
    return true;
}

static bool add_thread_end(Recording *recording, const TraceThreadEnd *end, GError **error)
{
    uint32_t thread;
    if (!recording_find_thread(recording, end->thread, &thread, error))
        return false;
    recording->threads.items[thread].end_ns = end->time_ns;
    recording_see_time(recording, end->time_ns);
    return true;
}

static __attribute__((noinline)) bool add_cpu_sample(Recording *recording,
                                                     const TraceCpuSample *sample, GError **error)
{
    uint32_t thread;
    if (!recording_find_thread(recording, sample->thread, &thread, error))
        return false;
    if (sample->cpu_ns >= VALUE_LIMIT)
        return error_set(error, "a CPU sample is impossibly long");

    size_t count = recording->cpu_samples.count;
    if (recording->sorted_sample_count == count &&
        (!count || sample->time_ns > vec_last(&recording->cpu_samples)->time_ns))
        recording->sorted_sample_count++;
    OriginId origin = recording_intern_origin(recording, thread, sample->stack);
    vec_push(&recording->cpu_samples,
             (CpuSample){sample->time_ns, (int64_t)sample->cpu_ns, origin, sample->count});
    recording_see_time(recording, sample->time_ns);
    return true;
}

static uint32_t intern_scene(Recording *recording, uint32_t thread, const TraceWait *wait)
{
    WaitScene scene = {
        .call = stack_table_string(&recording->stacks, wait->call),
        .object = stack_table_string(&recording->stacks, wait->object),
        .held_at_ns = (int64_t)MIN(wait->held_at_ns, (uint64_t)TIME_NEVER / 2),
        .holder_tid = wait->holder_tid,
        .cause = (uint16_t)MIN(wait->cause, WAIT_OTHER),
        .evidence = (uint16_t)MIN(wait->evidence, EVIDENCE_ESTIMATED),
        .thread = thread,
        .stack = stack_table_resolve(&recording->stacks, wait->stack),
    };
    return interner_add(&recording->wait_scenes, &scene, sizeof scene, NULL);
}

static bool add_wait(Recording *recording, const TraceWait *wait, bool is_open, GError **error)
{
    uint32_t thread;
    if (!recording_find_thread(recording, wait->thread, &thread, error))
        return false;
    if (wait->duration_ns >= VALUE_LIMIT)
        return error_set(error, "a wait is impossibly long");

    int64_t end_ns = wait->time_ns + (int64_t)wait->duration_ns;
    wait_list_add(&recording->threads.items[thread].waits,
                  (Wait){wait->time_ns, is_open ? TIME_NEVER : end_ns,
                         .scene = intern_scene(recording, thread, wait), .count = wait->count});
    recording_see_time(recording, end_ns);
    return true;
}

static bool add_heap_start(Recording *recording, const TraceHeapStart *start, GError **error)
{
    Process *process = recording_find_process(recording, start->process, error);
    if (!process)
        return false;
    const Heap *last = process->heap;
    if (last && (last->exec_ns == TIME_NEVER || start->time_ns <= last->start_ns))
        return true;

    const Process *parent = NULL;
    if (start->inherited_from.number) {
        /* It may have ended in a segment that we do not have. */
        bool is_required = recording->first_segment == 0;
        parent =
            recording_find_process(recording, start->inherited_from, is_required ? error : NULL);
        if (!parent && is_required)
            return false;
    }

    Heap *heap = heap_new(start->time_ns, start->next_serial,
                          recording_find_heap_at(recording, parent, start->time_ns));
    heap->number = (uint32_t)recording->heaps.count;
    heap->process = recording_process_index(recording, process);
    vec_push(&recording->heaps, heap);
    process->heap = heap;
    recording_see_time(recording, start->time_ns);
    return true;
}

static bool check_block(const Process *process, uint64_t size_bytes, GError **error)
{
    if (!process->heap)
        return error_set(error, "process %u has a heap event before its heap starts", process->pid);
    if (size_bytes >= VALUE_LIMIT)
        return error_set(error, "a block is impossibly large");
    return true;
}

static __attribute__((noinline)) bool add_heap_event(Recording *recording,
                                                     const TraceHeapEvent *event, GError **error)
{
    uint32_t thread;
    if (!recording_find_thread(recording, event->thread, &thread, error))
        return false;
    Process *process = &recording->processes.items[recording->threads.items[thread].process];
    if (!check_block(process, event->size_bytes, error))
        return false;

    recording_see_time(recording, event->time_ns);
    OriginId origin = recording_intern_origin(recording, thread, event->stack);
    if (event->is_free)
        return heap_free(process->heap, event->serial, event->time_ns, origin, error);
    Block block = {.alloc_ns = event->time_ns,
                   .size_bytes = (int64_t)event->size_bytes,
                   .allocated_by = origin};
    return heap_allocate(process->heap, event->serial, block, error);
}

static bool add_heap_carried(Recording *recording, const TraceHeapCarried *carried, GError **error)
{
    Process *process = recording_find_process(recording, carried->process, error);
    if (!process || !check_block(process, carried->size_bytes, error))
        return false;
    if (recording->segment_count > 1)
        return true;

    uint32_t thread = recording_intern_thread(
        recording, carried->thread, recording_process_index(recording, process), carried->tid);
    Block block = {.alloc_ns = carried->time_ns,
                   .size_bytes = (int64_t)carried->size_bytes,
                   .allocated_by = recording_intern_origin(recording, thread, carried->stack)};
    recording_see_time(recording, carried->time_ns);
    return heap_carry(process->heap, carried->serial, block, error);
}

static void add_loss(Recording *recording, const TraceLoss *loss)
{
    if (loss->kind >= LOSS_KIND_COUNT)
        return;
    uint64_t sum = (uint64_t)recording->losses[loss->kind] + MIN(loss->count, VALUE_LIMIT);
    recording->losses[loss->kind] = (int64_t)MIN(sum, VALUE_LIMIT);
}

static void add_warning(Recording *recording, const TraceWarning *warning)
{
    bool added;
    uint32_t index = interner_add_string(&recording->warning_keys, warning->text, &added);
    if (added)
        vec_push(&recording->warnings, (TraceWarning){warning->time_ns, warning->subject,
                                                      keep(recording, warning->text)});
    /* What bears on several subjects, or on one that we do not know, is shown everywhere. */
    TraceWarning *known = &recording->warnings.items[index];
    if (known->subject != warning->subject || warning->subject > SUBJECT_MESSAGES)
        known->subject = SUBJECT_ALL;
}

static void add_mark(Recording *recording, const TraceMark *mark)
{
    /* Each segment that begins in a pause repeats its mark. */
    bool is_pause = mark->kind == MARK_PAUSE;
    if (mark->kind > MARK_SNAPSHOT || (is_pause && mark->time_ns == recording->last_pause_ns))
        return;
    if (is_pause)
        recording->last_pause_ns = mark->time_ns;
    vec_push(&recording->marks,
             (TraceMark){mark->time_ns, mark->kind, keep(recording, mark->text)});
    recording_see_time(recording, mark->time_ns);
}

static bool add_end(Recording *recording, const TraceEnd *end, GError **error)
{
    if (end->user_ns >= VALUE_LIMIT || end->system_ns >= VALUE_LIMIT)
        return error_set(error, "its CPU time is impossibly long");
    recording->has_end = true;
    recording->end = *end;
    recording_see_time(recording, end->time_ns);
    return true;
}

static __attribute__((noinline)) bool add_record(Recording *recording, const TraceRecord *record,
                                                 GError **error)
{
    switch (record->kind) {
    case TRACE_SEGMENT:
        return add_segment(recording, &record->segment, error) &&
               stack_table_add(&recording->stacks, record, error);
    case TRACE_SETTINGS:
        return add_settings(recording, &record->settings, error);
    case TRACE_STRING:
    case TRACE_MODULE:
    case TRACE_FRAME:
    case TRACE_STACK:
    case TRACE_SYMBOL:
        return stack_table_add(&recording->stacks, record, error);
    case TRACE_PROCESS:
        return add_process(recording, &record->process, error);
    case TRACE_PROGRAM:
        return add_program(recording, &record->program, error);
    case TRACE_PROCESS_END:
        return add_process_end(recording, &record->process_end, error);
    case TRACE_THREAD:
        return add_thread(recording, &record->thread, error);
    case TRACE_THREAD_NAME:
        return add_thread_name(recording, &record->thread_name, error);
    case TRACE_THREAD_END:
        return add_thread_end(recording, &record->thread_end, error);
    case TRACE_WAIT:
    case TRACE_WAIT_OPEN:
        return add_wait(recording, &record->wait, record->kind == TRACE_WAIT_OPEN, error);
    case TRACE_HEAP_START:
        return add_heap_start(recording, &record->heap_start, error);
    case TRACE_HEAP_CARRIED:
        return add_heap_carried(recording, &record->heap_carried, error);
    case TRACE_LOSS:
        add_loss(recording, &record->loss);
        return message_table_add(recording, record, error);
    case TRACE_WARNING:
        add_warning(recording, &record->warning);
        return true;
    case TRACE_WATERMARK:
        recording->watermark_ns = MAX(recording->watermark_ns, record->watermark_ns);
        recording_see_time(recording, record->watermark_ns);
        return true;
    case TRACE_END:
        return add_end(recording, &record->end, error);
    case TRACE_MEMORY:
    case TRACE_TICK:
    case TRACE_BLOCK_ABSENT:
    case TRACE_MAPPING:
    case TRACE_PIN:
    case TRACE_LEDGER:
        return recording_add_memory(recording, record, error);
    case TRACE_MARK:
        add_mark(recording, &record->mark);
        return true;
    case TRACE_ZONE_OPEN:
    case TRACE_ZONE_NOTE:
    case TRACE_FIBER:
    case TRACE_FRAME_MARK:
    case TRACE_PLOT:
    case TRACE_LABEL:
        return zone_table_add(recording, record, error);
    case TRACE_MESSAGE:
        return message_table_add(recording, record, error);
    case TRACE_POOL_EVENT:
        return pool_table_add(recording, record, error);
    case TRACE_COLLECTOR:
    case TRACE_COLLECTION:
    case TRACE_GC_PAUSE:
    case TRACE_GC_TOTALS:
    case TRACE_GC_ALLOC:
        return collector_table_add(recording, record, error);
    case TRACE_CPU_SAMPLE:
    case TRACE_HEAP_EVENTS:
    case TRACE_ZONE_EVENTS:
    case TRACE_KIND_LIMIT:
        break;
    }
    g_assert_not_reached();
}

/* The events that come by the million are spared the large frame of add_record(). */
bool recording_add(void *context, const TraceRecord *record, GError **error)
{
    if (record->kind == TRACE_ZONE_EVENTS)
        return zone_table_add_event(context, &record->zone_event, error);
    if (record->kind == TRACE_HEAP_EVENTS)
        return add_heap_event(context, &record->heap_event, error);
    if (record->kind == TRACE_CPU_SAMPLE)
        return add_cpu_sample(context, &record->cpu_sample, error);
    return add_record(context, record, error);
}
