#include "record/sample_unwinder.h"

#include "record/procfs.h"

#include <sys/uio.h>

enum {
    MAX_FRAMES = 4096,
    CODE_WINDOW_BYTES = 1024,
    CODE_WINDOWS = 64,
    PAGE_BYTES = 4096,
    MAX_GAP_PAGES = 17,
    READ_BYTES = 8 << 10,
};

struct SampleUnwinder {
    StackBuilder *stacks;
    UnwindCache cache;

    /* Of the walk in progress. */
    const Process *process;
    uint32_t tid;
    uint64_t stack_read[READ_BYTES / sizeof(uint64_t)];
    size_t windows_used;
    uint8_t windows[CODE_WINDOWS][CODE_WINDOW_BYTES];
    uint64_t frames[MAX_FRAMES];
};

SampleUnwinder *sample_unwinder_new(StackBuilder *stacks)
{
    SampleUnwinder *unwinder = g_new0(SampleUnwinder, 1);
    unwinder->stacks = stacks;
    return unwinder;
}

static bool find_module(void *context, uint64_t address, UnwindModule *module)
{
    SampleUnwinder *unwinder = context;
    const Mapping *mapping = address_space_find(&unwinder->process->space, address);
    Binary *binary = mapping && mapping->module ? mapping->module->binary : NULL;
    if (!binary)
        return mapping != NULL;

    module->table = *binary_unwind_table(binary);
    module->bias = mapping->bias;
    module->entry = binary_entry(binary) ? binary_entry(binary) + mapping->bias : 0;
    if (unwinder->windows_used < CODE_WINDOWS)
        module->code =
            binary_read_code(binary, address - mapping->bias,
                             unwinder->windows[unwinder->windows_used++], CODE_WINDOW_BYTES);
    return true;
}

/* The kernel's copy stops at the first page that was never touched, as under a large unused local
 * buffer. Reading such pages maps the shared zero page there, which costs the program no memory,
 * and makes later samples whole. What we read is from another moment, so it is not used. */
static void bridge_gap(const SampleUnwinder *unwinder, UnwindSpan stack, size_t limit_bytes,
                       uint64_t wanted)
{
    uint64_t gap = stack.address + stack.size;
    if (wanted < gap || wanted - stack.address >= limit_bytes)
        return;

    char bytes[MAX_GAP_PAGES];
    struct iovec pages[MAX_GAP_PAGES];
    size_t count = 0;
    for (gap -= gap % PAGE_BYTES; gap <= wanted && count < MAX_GAP_PAGES; gap += PAGE_BYTES)
        pages[count++] = (struct iovec){(void *)gap, 1};
    process_vm_readv((pid_t)unwinder->process->pid, &(struct iovec){bytes, count}, 1, pages, count,
                     0);
}

static StackId run(SampleUnwinder *unwinder, Process *process, UnwindSource source,
                   const UnwindRegisters *registers, UnwindWalk *walk)
{
    unwinder->process = process;
    unwinder->windows_used = 0;
    source.find_module = find_module;
    source.context = unwinder;
    source.space = process->space.version + 1;
    source.knows_all_code = true;

    *walk = (UnwindWalk){.frames = unwinder->frames, .capacity = MAX_FRAMES};
    unwind_walk(&unwinder->cache, &source, registers, false, walk);
    return stacks_of_user(unwinder->stacks, process, walk->frames, walk->count,
                          walk->end != UNWIND_END_ROOT);
}

StackId sample_unwinder_run(SampleUnwinder *unwinder, Process *process,
                            const UnwindRegisters *registers, UnwindSpan stack, size_t limit_bytes)
{
    UnwindWalk walk;
    StackId id = run(unwinder, process, (UnwindSource){.stack = stack}, registers, &walk);
    if (walk.end == UNWIND_END_UNREADABLE)
        bridge_gap(unwinder, stack, limit_bytes, walk.unreadable_address);
    return id;
}

static bool read_from_thread(void *context, uint64_t address, UnwindSpan *stack, uint64_t *word)
{
    SampleUnwinder *unwinder = context;
    size_t size = procfs_read_memory(unwinder->tid, address, unwinder->stack_read, READ_BYTES);
    *stack = (UnwindSpan){(const uint8_t *)unwinder->stack_read, size, address};
    *word = unwinder->stack_read[0];
    return size >= sizeof *word;
}

StackId sample_unwinder_run_blocked(SampleUnwinder *unwinder, const Thread *thread,
                                    const UnwindRegisters *registers)
{
    unwinder->tid = thread->tid;
    UnwindWalk walk;
    UnwindSource source = {.read_word = read_from_thread, .searches_for_frames = true};
    return run(unwinder, thread->process, source, registers, &walk);
}
