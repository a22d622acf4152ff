#include "record/agent_events.h"

#include "base/text.h"
#include "record/instrument.h"
#include "record/procfs.h"

/* No real block or tick comes near this, and sums of many stay within 64 bits. */
#define LARGEST_AMOUNT (UINT64_C(1) << 47)

enum {
    SMALLEST_PAGE_BYTES = 4096
};

G_NO_INLINE static bool on_stack(Session *session, const AgentEvent *event)
{
    ChannelStack stack;
    if (!agent_event_copy(event, &stack, sizeof stack) || event->header.slot == CHANNEL_NO_STACK)
        return false;
    size_t count = (agent_event_size(event) - sizeof stack) / sizeof(uint64_t);
    event->slots[event->header.slot] =
        stacks_of_user(&session->stacks, event->thread->process,
                       ((const ChannelStack *)event->bytes)->frames, count, stack.is_cut || !count);
    return true;
}

static Module *find_module(ModuleSet *modules, MappedFile file)
{
    if (g_str_equal(file.path, "linux-vdso.so.1"))
        return modules_vdso(modules);

    /* The kernel's name for a file has no links in it, and ours should be the same. */
    g_autofree char *real_path = realpath(file.path, NULL);
    if (real_path)
        file.path = real_path;
    Module *module = modules_for_file(modules, &file);
    if (module->binary || !file.build_id.size)
        return module;

    g_autofree char *mapped_path = procfs_mapped_path(file.pid, file.start);
    file.path = mapped_path;
    return mapped_path ? modules_for_file(modules, &file) : module;
}

G_NO_INLINE static bool on_module(Session *session, const AgentEvent *event)
{
    ChannelModule loaded;
    if (!agent_event_copy(event, &loaded, sizeof loaded) ||
        loaded.build_id_bytes > sizeof loaded.build_id)
        return false;
    Process *process = event->thread->process;
    BuildId build_id = build_id_from_bytes(loaded.build_id, loaded.build_id_bytes);

    const Mapping *known = address_space_find(&process->space, loaded.start);
    bool kernel_is_reliable = session->kernel_reports_tasks && !session->missed_tasks;
    if (known && known->module && !known->was_missed && known->bias == loaded.bias &&
        build_id_equal(&known->module->build_id, &build_id) &&
        (build_id.size || kernel_is_reliable))
        return true;

    g_autofree char *path = g_strndup((const char *)event->bytes + sizeof loaded,
                                      agent_event_size(event) - sizeof loaded);
    MappedFile file = {
        .pid = process->pid,
        .path = path,
        .build_id = build_id,
        .start = loaded.start,
        .end = (loaded.end + 4095) & ~UINT64_C(4095),
        .mapped_unix_ns = session->journal.time.origin_unix_ns + (uint64_t)event->time_ns,
        .is_located = true,
    };
    Module *module = find_module(session->journal.modules, file);
    address_space_map(&process->space,
                      (Mapping){loaded.start, loaded.end, loaded.bias, .module = module});
    return true;
}

G_NO_INLINE static bool on_command(Session *session, const AgentEvent *event)
{
    ChannelCommand command;
    if (!agent_event_copy(event, &command, sizeof command) ||
        command.size_bytes > agent_event_size(event) - sizeof command)
        return false;
    g_autofree char *packed = g_memdup2(event->bytes + sizeof command, command.size_bytes);
    g_autofree char *text = text_join_packed_command(packed, command.size_bytes);
    tasks_name_program(&session->tasks, event->thread->process, text);
    return true;
}

G_NO_INLINE static bool on_cpu(Session *session, const AgentEvent *event, StackId stack)
{
    ChannelCpu cpu;
    if (!agent_event_copy(event, &cpu, sizeof cpu) || cpu.cpu_ns >= LARGEST_AMOUNT ||
        session->settings.cpu_source != CPU_SOURCE_TIMERS)
        return false;
    cpu.thread_name[sizeof cpu.thread_name - 1] = '\0';
    tasks_name_thread(&session->tasks, event->thread, cpu.thread_name);
    if (event->is_paused) {
        event->thread->process->cpu_ns += (int64_t)cpu.cpu_ns; /* so that nobody misses it */
        return true;
    }
    cpu_ledger_write(&session->cpu, event->thread,
                     stack.index ? stack : journal_label(&session->journal, LABEL_UNSAMPLED),
                     stack.index != 0, (int64_t)cpu.cpu_ns, event->time_ns);
    return true;
}

G_NO_INLINE static bool on_fork(HeapLog *log, const AgentEvent *event)
{
    Process *process = event->thread->process;
    ChannelFork fork;
    if (!agent_event_copy(event, &fork, sizeof fork) ||
        !(process->heap.is_seen || process->heap.sees_mappings))
        return false;
    heap_log_fork(log, process, fork.fork_id, event->time_ns);
    return true;
}

static void add_region(const AgentEvent *event, const ChannelMapping *mapping, RegionOwner owner,
                       Backing backing, StackId stack)
{
    Thread *thread = event->thread;
    Heap *heap = &thread->process->heap;
    Region region = {
        .start = mapping->start,
        .end = mapping->end,
        .owner = owner,
        .stamp = mapping->call_stamp,
        .backing = backing,
        .serial = owner == REGION_PROGRAM ? ++heap->mapping_count : 0,
        .time_ns = event->time_ns,
        .stack = stack,
        .thread = thread->key,
        .tid = thread->tid,
    };
    region_map_add(&heap->regions, &region);
}

G_NO_INLINE static bool on_mapping(const AgentEvent *event, StackId stack)
{
    static const RegionOwner OWNERS[] = {
        [CHANNEL_OWNER_PROGRAM] = REGION_PROGRAM,
        [CHANNEL_OWNER_ALLOCATOR] = REGION_ALLOCATOR,
        [CHANNEL_OWNER_AGENT] = REGION_PROFILER,
        [CHANNEL_OWNER_COLLECTOR] = REGION_COLLECTOR,
    };
    static const Backing BACKINGS[] = {
        [CHANNEL_BACKING_ANONYMOUS] = BACKING_ANONYMOUS,
        [CHANNEL_BACKING_FILE] = BACKING_FILE,
        [CHANNEL_BACKING_SHARED] = BACKING_SHARED,
    };
    ChannelMapping mapping;
    if (!agent_event_copy(event, &mapping, sizeof mapping) || mapping.start >= mapping.end ||
        (mapping.start | mapping.end) % SMALLEST_PAGE_BYTES ||
        mapping.owner >= G_N_ELEMENTS(OWNERS) || mapping.backing >= G_N_ELEMENTS(BACKINGS))
        return false;

    Thread *thread = event->thread;
    RegionMap *regions = &thread->process->heap.regions;
    if (event->header.kind == EVENT_MAP) {
        add_region(event, &mapping, OWNERS[mapping.owner], BACKINGS[mapping.backing], stack);
    } else if (event->header.kind == EVENT_REMAP_FROM) {
        const Region *old = region_map_find(regions, mapping.start);
        thread->remapping.is_known = old != NULL;
        if (old) {
            thread->remapping.owner = old->owner;
            thread->remapping.backing = old->backing;
        }
    } else if (event->header.kind == EVENT_REMAP && thread->remapping.is_known) {
        add_region(event, &mapping, thread->remapping.owner, thread->remapping.backing, stack);
        thread->remapping.is_known = false;
    } else {
        /* What no hook saw being mapped stays unknown when it moves. */
        region_map_remove(regions, mapping.start, mapping.end, mapping.call_stamp);
    }
    return true;
}

static bool on_heap_event(HeapLog *log, const AgentEvent *event, StackId stack)
{
    Thread *thread = event->thread;
    if (event->header.kind == EVENT_ALLOCATE) {
        ChannelAllocate block;
        if (!agent_event_copy(event, &block, sizeof block) || !block.address ||
            block.size_bytes >= LARGEST_AMOUNT)
            return false;
        if (G_UNLIKELY(event->is_paused))
            heap_log_end_resize(log, thread, true, event->time_ns);
        else
            heap_log_allocate(log, thread, block.address, block.size_bytes, block.padding_bytes,
                              stack, event->time_ns);
        return true;
    }

    ChannelFree old;
    if (!agent_event_copy(event, &old, sizeof old) || !old.address)
        return false;
    if (event->header.kind == EVENT_FREE)
        heap_log_free(log, thread, old.address, stack, event->time_ns);
    else if (event->header.kind == EVENT_RESIZE)
        heap_log_begin_resize(log, thread, old.address, stack, event->time_ns);
    else
        heap_log_end_resize(log, thread, event->header.kind == EVENT_RESIZE_DONE, event->time_ns);
    return true;
}

bool agent_event_handle(Session *session, const AgentEvent *event)
{
    if (event->header.slot >= CHANNEL_STACK_SLOTS)
        return false;
    StackId stack = event->slots[event->header.slot];

    switch (event->header.kind) {
    case EVENT_ALLOCATE:
    case EVENT_FREE:
    case EVENT_RESIZE:
    case EVENT_RESIZE_DONE:
    case EVENT_RESIZE_FAILED:
        return event->thread->process->heap.is_seen && on_heap_event(&session->heap, event, stack);
    case EVENT_MAP:
    case EVENT_UNMAP:
    case EVENT_REMAP_FROM:
    case EVENT_REMAP:
        return on_mapping(event, stack);
    case EVENT_FORK:
        return on_fork(&session->heap, event);
    case EVENT_STACK:
        return on_stack(session, event);
    case EVENT_MODULE:
        return on_module(session, event);
    case EVENT_COMMAND:
        return on_command(session, event);
    case EVENT_CPU:
        return on_cpu(session, event, stack);
    default:
        return instruments_handle(session, event);
    }
}
