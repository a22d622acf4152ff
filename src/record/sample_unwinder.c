#include "record/sample_unwinder.h"

#include "record/procfs.h"
#include "unwind/search.h"

#include <sys/uio.h>

enum {
    MAX_FRAMES = 4096,
    CODE_WINDOW_BYTES = 1024,
    PAGE_BYTES = 4096,
    MAX_GAP_PAGES = 17,
    READ_BYTES = 8 << 10,
    MAX_READ_BYTES = 128 << 10,
    COPY_BYTES = UNWIND_SEARCH_BYTES + MAX_READ_BYTES,
};

struct SampleUnwinder {
    StackBuilder *stacks;
    UnwindCache cache;
    UnwindSearch search;

    /* Of the walk in progress. */
    const Process *process;
    uint32_t tid;
    uint8_t code[CODE_WINDOW_BYTES];
    uint64_t frames[MAX_FRAMES];

    /* A search goes over a blocked thread's stack many times, so what lies above SP is kept. */
    UnwindSpan copied;
    uint8_t copy[COPY_BYTES];
    uint8_t elsewhere[READ_BYTES];
};

static Binary *describe(const SampleUnwinder *unwinder, const Mapping *mapping,
                        UnwindModule *module)
{
    Binary *binary = mapping && mapping->module ? mapping->module->binary : NULL;
    if (binary) {
        mapping->module->unwound_ns = unwinder->stacks->journal->time.horizon_ns;
        module->table = *binary_unwind_table(binary);
        module->bias = mapping->bias;
        module->entry = binary_entry(binary) ? binary_entry(binary) + mapping->bias : 0;
    }
    return binary;
}

static bool find_table(void *context, uint64_t address, UnwindModule *module)
{
    SampleUnwinder *unwinder = context;
    const Mapping *mapping = address_space_find(&unwinder->process->space, address);
    describe(unwinder, mapping, module);
    return mapping != NULL;
}

static bool find_module(void *context, uint64_t address, UnwindModule *module)
{
    SampleUnwinder *unwinder = context;
    const Mapping *mapping = address_space_find(&unwinder->process->space, address);
    Binary *binary = describe(unwinder, mapping, module);
    if (binary)
        module->code =
            binary_read_code(binary, address - module->bias, unwinder->code, CODE_WINDOW_BYTES);
    return mapping != NULL;
}

SampleUnwinder *sample_unwinder_new(StackBuilder *stacks)
{
    SampleUnwinder *unwinder = g_new0(SampleUnwinder, 1);
    unwinder->stacks = stacks;
    unwinder->search.calls.find_table = find_table;
    return unwinder;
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
    source.find_module = find_module;
    source.context = unwinder;
    source.space = process->space.version + 1;
    source.knows_all_code = true;

    *walk = (UnwindWalk){.frames = unwinder->frames, .capacity = MAX_FRAMES};
    if (source.read_word)
        unwind_search_walk(&unwinder->search, &unwinder->cache, &source, registers, false, walk);
    else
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

/* Reads grow with the copy: most stacks are small, and a large array should take few calls. */
static void extend_copy(SampleUnwinder *unwinder)
{
    UnwindSpan *copied = &unwinder->copied;
    size_t size = MIN(CLAMP(copied->size, READ_BYTES, MAX_READ_BYTES), COPY_BYTES - copied->size);
    copied->size += procfs_read_memory(unwinder->tid, copied->address + copied->size,
                                       unwinder->copy + copied->size, size);
}

static bool read_from_thread(void *context, uint64_t address, UnwindSpan *stack, uint64_t *word)
{
    SampleUnwinder *unwinder = context;
    const UnwindSpan *copied = &unwinder->copied;
    if (!unwind_span_holds(*copied, address, sizeof *word) &&
        address - copied->address < MIN(copied->size + READ_BYTES, COPY_BYTES))
        extend_copy(unwinder);

    *stack = *copied;
    if (!unwind_span_holds(*stack, address, sizeof *word)) {
        size_t size = procfs_read_memory(unwinder->tid, address, unwinder->elsewhere, READ_BYTES);
        *stack = (UnwindSpan){unwinder->elsewhere, size, address};
        if (size < sizeof *word)
            return false;
    }
    *word = unwind_span_word(*stack, address);
    return true;
}

StackId sample_unwinder_run_blocked(SampleUnwinder *unwinder, const Thread *thread,
                                    const UnwindRegisters *registers)
{
    unwinder->tid = thread->tid;
    unwinder->copied = (UnwindSpan){unwinder->copy, 0, registers->value[UNWIND_REGISTER_SP]};
    UnwindWalk walk;
    UnwindSource source = {.read_word = read_from_thread};
    return run(unwinder, thread->process, source, registers, &walk);
}
