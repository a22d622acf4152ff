#include "agent/stack.h"

#include "agent/lane.h"
#include "agent/modules.h"
#include "agent/pages.h"
#include "agent/runtime.h"
#include "agent/script.h"
#include "agent/stack_memo.h"
#include "agent/stack_memory.h"

#if defined(__x86_64__)
#include "agent/context_x86_64.h"
#endif

enum {
    SLOT_ONE_OFF = CHANNEL_NO_STACK + 1,
    SLOT_FIRST_MEMO
};

_Static_assert(SLOT_FIRST_MEMO + MEMO_ENTRIES == CHANNEL_STACK_SLOTS, "a slot for each entry");

/* Whoever holds the lane owns this, so nothing in it needs a lock or the thread's stack. */
typedef struct {
    uint32_t generation;
    ModuleNotes modules;
    StackMemo memo;
    UnwindCache rules;
    uint64_t frames[CHANNEL_MAX_FRAMES];
    RuntimeLoom loom;
} Workspace;

/* A child keeps these mappings, and finds them empty like its lanes. */
static void *_Atomic workspaces[CHANNEL_MAX_LANES];

__attribute__((noinline)) static Workspace *renew_workspace(const Lane *lane)
{
    Workspace *space = pages_map_once(&workspaces[lane->index], sizeof(Workspace), true);
    if (space) {
        space->generation = modules_generation;
        memset(&space->modules, 0, sizeof space->modules);
        memo_clear(&space->memo);
    }
    return space;
}

static Workspace *workspace_of(const Lane *lane)
{
    Workspace *space = workspaces[lane->index];
    return likely(space && space->generation == modules_generation) ? space : renew_workspace(lane);
}

static void walk_from(Workspace *space, const UnwindRegisters *registers, UnwindWalk *walk)
{
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): assembly code has set it
    uint64_t sp = registers->value[UNWIND_REGISTER_SP];
    UnwindSource source = {
        .find_module = modules_find,
        .stack = stack_memory_known(sp),
        .read_word = stack_memory_read,
        .space = space->generation,
    };
    walk->frames = space->frames;
    walk->capacity = CHANNEL_MAX_FRAMES;
    unwind_walk(&space->rules, &source, registers, false, walk);
    stack_memory_learn(sp, walk);
}

static void drop_agent_frames(UnwindWalk *walk)
{
    size_t kept = 0;
    for (size_t i = 0; i < walk->count; i++) {
        if (!modules_is_agent(walk->frames[i]))
            walk->frames[kept++] = walk->frames[i];
    }
    walk->count = kept;
}

static uint32_t publish(Lane *lane, ChannelEventKind kind, const uint64_t *frames, size_t count,
                        bool is_cut, uint32_t slot)
{
    size_t frames_bytes = count * sizeof *frames;
    ChannelStack *event = lane_reserve(lane, sizeof *event + frames_bytes);
    event->is_cut = is_cut;
    memcpy(event->frames, frames, frames_bytes);
    lane_publish(lane, &event->event, kind, sizeof *event + frames_bytes, slot);
    return slot;
}

__attribute__((noinline)) static uint32_t report_new(Lane *lane, Workspace *space,
                                                     const UnwindRegisters *registers, MemoKey key)
{
    KEEP_ERRNO;
    UnwindWalk walk = {0};
    memo_prepare(&space->memo, &walk);
    walk_from(space, registers, &walk);
    drop_agent_frames(&walk);
    if (!modules_announce(lane, &space->modules, walk.frames, walk.count))
        return CHANNEL_NO_STACK;
    return publish(lane, EVENT_STACK, walk.frames, walk.count, walk.end != UNWIND_END_ROOT,
                   walk.repeatable ? SLOT_FIRST_MEMO + memo_keep(&space->memo, key, &walk)
                                   : SLOT_ONE_OFF);
}

/* Never inlined: the memo's key leaves out the PC, because every walk starts at this one. */
__attribute__((noinline)) uint32_t stack_report_native(Lane *lane, const void *site)
{
    Workspace *space = workspace_of(lane);
    if (unlikely(!space))
        return CHANNEL_NO_STACK;

    UnwindRegisters registers;
    context_here(&registers);
    MemoKey key = {(uintptr_t)site, registers.value[UNWIND_REGISTER_SP],
                   registers.value[UNWIND_REGISTER_FP]};
    uint32_t entry;
    if (likely(memo_find(&space->memo, key, &entry)))
        return SLOT_FIRST_MEMO + entry;
    return report_new(lane, space, &registers, key);
}

/* Script frames change while the native ones stay, so such a stack is never remembered. */
static uint32_t report_with_scripts(Lane *lane, Workspace *space, const UnwindRegisters *registers,
                                    const UnwindWalk *walk, bool is_interrupted, bool *is_woven)
{
    if (!modules_announce(lane, &space->modules, walk->frames, walk->count))
        return CHANNEL_NO_STACK;
    const ChannelEventKind kind = (ChannelEventKind)EVENT_SCRIPT_STACK;
    const RuntimeStack *woven = &space->loom.stack;
    *is_woven =
        runtime_weaver && runtime_weave(&space->loom, lane, registers, walk, is_interrupted);
    if (*is_woven)
        return publish(lane, kind, woven->woven, woven->woven_count, woven->is_cut, SLOT_ONE_OFF);
    return publish(lane, kind, walk->frames, walk->count, walk->end != UNWIND_END_ROOT,
                   SLOT_ONE_OFF);
}

__attribute__((noinline)) static uint32_t report_here_with_scripts(Lane *lane)
{
    Workspace *space = workspace_of(lane);
    if (!space)
        return CHANNEL_NO_STACK;

    KEEP_ERRNO;
    UnwindRegisters registers;
    context_here(&registers);
    UnwindWalk walk = {0};
    walk_from(space, &registers, &walk);
    drop_agent_frames(&walk);
    bool is_woven;
    return report_with_scripts(lane, space, &registers, &walk, false, &is_woven);
}

uint32_t stack_report_here(Lane *lane, const void *site)
{
    return unlikely(script_depth || runtime_weaver) ? report_here_with_scripts(lane)
                                                    : stack_report_native(lane, site);
}

size_t stack_copy_here(Lane *lane, uint64_t *frames, size_t capacity)
{
    Workspace *space = workspace_of(lane);
    if (!space)
        return 0;

    UnwindRegisters registers;
    context_here(&registers);
    UnwindWalk walk = {0};
    walk_from(space, &registers, &walk);
    drop_agent_frames(&walk);
    size_t count = walk.count < capacity ? walk.count : capacity;
    memcpy(frames, walk.frames, count * sizeof *frames);
    return count;
}

uint32_t stack_report_site(Lane *lane, const void *site)
{
    Workspace *space = workspace_of(lane);
    if (!space)
        return CHANNEL_NO_STACK;

    KEEP_ERRNO;
    uint64_t call = (uintptr_t)site - 1;
    if (!modules_announce(lane, &space->modules, &call, 1))
        return CHANNEL_NO_STACK;
    return publish(lane, EVENT_STACK, &call, 1, true, SLOT_ONE_OFF);
}

uint32_t stack_report_interrupted(Lane *lane, const ucontext_t *context, bool *is_woven)
{
    Workspace *space = workspace_of(lane);
    if (!space)
        return CHANNEL_NO_STACK;

    KEEP_ERRNO;
    UnwindRegisters registers;
    context_from_signal(context, &registers);
    UnwindWalk walk = {0};
    walk_from(space, &registers, &walk);
    return report_with_scripts(lane, space, &registers, &walk, true, is_woven);
}
