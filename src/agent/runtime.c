#include "agent/runtime.h"

#include "agent/cpu_timer.h"
#include "agent/modules.h"
#include "agent/sampler.h"
#include "agent/script.h"
#include "agent/stack.h"
#include "agent/stack_memory.h"
#include "channel/api.h"

#if defined(__x86_64__)
#include "agent/context_x86_64.h"
#endif

#include <string.h>
#include <sys/syscall.h>

bool (*_Atomic runtime_weaver)(RuntimeStack *stack);

bool runtime_weave(RuntimeLoom *loom, Lane *lane, const UnwindRegisters *registers,
                   const UnwindWalk *walk, bool is_interrupted)
{
    uint64_t preserved[CONTEXT_PRESERVED_COUNT];
    context_preserved(registers, preserved);
    loom->lane = lane;
    loom->is_short_of_room = false;
    loom->stack = (RuntimeStack){
        .native = walk->frames,
        .native_count = walk->count,
        .stack = {registers->value[UNWIND_REGISTER_SP], walk->root_sp},
        .registers = preserved,
        .register_count = CONTEXT_PRESERVED_COUNT,
        .is_interrupted = is_interrupted,
        .scratch = loom->scratch,
        .woven = loom->woven,
        .is_cut = walk->end != UNWIND_END_ROOT,
    };
    bool is_woven = runtime_weaver(&loom->stack);
    loom->stack.registers = NULL;
    return is_woven && !loom->is_short_of_room;
}

static uint64_t *note_for(RuntimeStack *stack, uint64_t id)
{
    RuntimeLoom *loom = (RuntimeLoom *)stack;
    return &loom->known[(id >> CHANNEL_SCRIPT_LINE_BITS) % RUNTIME_KNOWN_FUNCTIONS];
}

static bool is_known(RuntimeStack *stack, uint64_t id)
{
    return *note_for(stack, id) == id;
}

static void define(RuntimeStack *stack, uint64_t id, const RuntimeFunction *function)
{
    RuntimeLoom *loom = (RuntimeLoom *)stack;
    /* The stack itself is still to come. */
    if (!ring_has_room(&loom->lane->ring, (size_t)2 * LANE_LARGE_ROOM_BYTES)) {
        loom->is_short_of_room = true;
        return;
    }
    script_write_function(loom->lane, EVENT_SCRIPT_FUNCTION, id, function, CHANNEL_NO_STACK);
    *note_for(stack, id) = id;
}

static RuntimeRange function_at(uint64_t address)
{
    UnwindModule module;
    RuntimeRange range;
    if (modules_find(NULL, address, &module) &&
        unwind_table_function(&module.table, address, &range.start, &range.end))
        return range;
    return (RuntimeRange){0};
}

static RuntimeRange module_at(uint64_t address)
{
    UnwindModule module;
    if (!modules_find(NULL, address, &module))
        return (RuntimeRange){0};
    return (RuntimeRange){module.code.address, module.code.address + module.code.size};
}

static bool is_readable(uint64_t address)
{
    UnwindSpan span;
    uint64_t word;
    return stack_memory_read(NULL, address, &span, &word);
}

static size_t walk(uint64_t *frames, size_t capacity)
{
    Lane *lane = lane_acquire(LANE_TO_TELL);
    if (!lane)
        return 0;
    size_t count = stack_copy_here(lane, frames, capacity);
    lane_release(lane);
    return count;
}

static void announce(void)
{
    Lane *lane = lane_acquire(LANE_TO_TELL);
    if (!lane)
        return;
    ChannelEvent *event = lane_reserve(lane, sizeof *event + CHANNEL_SCRIPT_TEXT_BYTES);
    long size = syscall(SYS_getcwd, event + 1, CHANNEL_SCRIPT_TEXT_BYTES);
    lane_publish(lane, event, (ChannelEventKind)EVENT_SCRIPT_RUNTIME,
                 sizeof *event + (size > 0 ? (size_t)size : 0), CHANNEL_NO_STACK);
    lane_release(lane);
}

static bool start(bool (*prepare)(void), bool (*weave)(RuntimeStack *stack))
{
    KEEP_ERRNO;
    SamplerPause pause = sampler_pause();
    bool is_ready = !runtime_weaver && prepare();
    sampler_resume(pause);
    if (is_ready) {
        announce();
        runtime_weaver = weave;
    }
    return is_ready;
}

const RuntimeServices *sonde_agent_runtime(uint32_t protocol)
{
    static const RuntimeServices SERVICES = {
        start,  cpu_timer_start_for_runtime, walk, function_at, module_at, is_readable, is_known,
        define,
    };
    return protocol == RUNTIME_PROTOCOL && sonde_agent_is_recording() ? &SERVICES : NULL;
}
