#include "weave.h"

#include "states.h"
#include "survey.h"

#include <string.h>

enum {
    MAX_CALLS = 768,
    MAX_NESTED_STATES = 256, /* more than Lua's limit on C calls */
    MAX_HASHED_BYTES = 512,
    PLUMBING_DEPTH = 4, /* the native frames from the machine to a C function that it calls */
    MAX_SEARCHED_BYTES = 4096,
};

typedef struct {
    const State *state;
    const Call *call;
    const Prototype *prototype; /* NULL for a C function */
    uint64_t c_function : 61;
    uint64_t enters_machine : 1;
    uint64_t is_resumable : 1; /* after a yield, its native frames are gone */
} Step;

typedef struct {
    RuntimeStack *stack;
    const State *states[MAX_NESTED_STATES];
    Step steps[MAX_CALLS]; /* innermost first */
    size_t count;
    bool is_cut;
    const char *source; /* the last that was hashed */
    uint64_t source_hash;
    const Prototype *prototype; /* the last that was described */
    uint64_t id;
} Weaver;

_Static_assert(sizeof(Weaver) <= RUNTIME_SCRATCH_BYTES, "it lives there");

static bool is_object(const RuntimeStack *stack, const void *object, size_t size, uint8_t type)
{
    uintptr_t start = (uintptr_t)object;
    if (stack && stack->is_interrupted &&
        !(survey.agent->is_readable(start) && survey.agent->is_readable(start + size - 8)))
        return false;
    return ((const Closure *)object)->type == type;
}

const Closure *weave_closure(const RuntimeStack *stack, const Call *call, uint8_t type)
{
    Value value = *call->function;
    return value.tag == (type | TAG_COLLECTED) &&
                   is_object(stack, value.pointer, offsetof(Closure, first_upvalue), type)
               ? value.pointer
               : NULL;
}

static bool is_in_code(const Prototype *prototype, uint64_t pc)
{
    return pc % sizeof *prototype->code == 0 && pc >= (uintptr_t)prototype->code &&
           pc <= (uintptr_t)(prototype->code + prototype->code_size);
}

/* `doubts` is NULL for a call that is known to be whole. */
static bool read_step(const RuntimeStack *doubts, const State *state, const Call *call, Step *step)
{
    *step = (Step){state, call, NULL, 0, false, false};
    if (!weave_is_on_stack(state, call))
        return false;
    if (call->status & CALL_IS_C) {
        const Closure *closure = weave_closure(doubts, call, TYPE_C_CLOSURE);
        const void *function = closure ? closure->body : call->function->pointer;
        step->c_function = (uintptr_t)function & ((UINT64_C(1) << 61) - 1);
        return closure || call->function->tag == TYPE_C_FUNCTION;
    }
    const Closure *closure = weave_closure(doubts, call, TYPE_LUA_CLOSURE);
    if (!closure || !is_object(doubts, closure->body, sizeof(Prototype), TYPE_PROTOTYPE))
        return false;
    step->prototype = closure->body;
    step->enters_machine = (call->status & CALL_IS_FRESH) || (call->previous->status & CALL_IS_C);
    return is_in_code(step->prototype, (uintptr_t)call->saved_pc);
}

static bool read_steps(Weaver *weaver)
{
    for (size_t i = states_running(weaver->stack, weaver->states, MAX_NESTED_STATES); i-- > 0;) {
        const State *state = weaver->states[i];
        for (const Call *call = state->call; call->previous; call = call->previous) {
            if (weaver->count == MAX_CALLS)
                return weaver->is_cut = true;
            Step *step = &weaver->steps[weaver->count];
            bool is_innermost = call == state->call;
            if (read_step(is_innermost ? weaver->stack : NULL, state, call, step))
                weaver->count++;
            else if (!is_innermost)
                return false;
            step->is_resumable = i > 0 && call->previous->previous;
        }
    }
    return weaver->count > 0;
}

static void emit(Weaver *weaver, uint64_t frame)
{
    RuntimeStack *stack = weaver->stack;
    if (stack->woven_count < CHANNEL_MAX_FRAMES)
        stack->woven[stack->woven_count++] = frame;
    else
        stack->is_cut = true;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t hash_text(const char *text, size_t size)
{
    uint64_t hash = size;
    size = size < MAX_HASHED_BYTES ? size : MAX_HASHED_BYTES;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text + at, size - at < sizeof word ? size - at : sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

static uint64_t id_from(uint64_t hash)
{
    return (hash | CHANNEL_SCRIPT_FRAME) & ~CHANNEL_SCRIPT_LINE_MASK;
}

static void emit_builtin(Weaver *weaver, const char *name)
{
    uint64_t id = id_from(hash_text(name, strlen(name)));
    if (!survey.agent->is_known(weaver->stack, id))
        survey.agent->define(weaver->stack, id, &(RuntimeFunction){.name = name});
    emit(weaver, id);
}

/* The machine keeps the program counter of its innermost call in a register, and saves it only now
 * and then. A function that it has called may have put that register on the stack. */
static const uint32_t *live_pc(const RuntimeStack *stack, const Step *step, size_t machine)
{
    const uint64_t *start = (const uint64_t *)stack->stack.start, *at = start;
    if (machine > 0) {
        const uint64_t *end = start + MAX_SEARCHED_BYTES / sizeof *start;
        for (; at < end && (uintptr_t)at < stack->stack.end; at++) {
            bool starts_page = at > start && (uintptr_t)at % MAX_SEARCHED_BYTES == 0;
            if ((starts_page && !survey.agent->is_readable((uintptr_t)at)) ||
                *at == stack->native[machine] + 1)
                break;
        }
    }
    uint64_t first = (uintptr_t)step->prototype->code;
    while (at-- > start) {
        if (*at != first && is_in_code(step->prototype, *at))
            return (const uint32_t *)*at;
    }
    for (size_t i = 0; i < stack->register_count; i++) {
        if (stack->registers[i] != first && is_in_code(step->prototype, stack->registers[i]))
            return (const uint32_t *)stack->registers[i];
    }
    return step->call->saved_pc;
}

static void define(Weaver *weaver, const Step *step, uint64_t id, lua_Debug *about)
{
    bool is_file = about->source[0] == '@';
    RuntimeFunction function = {"main chunk", is_file ? about->source + 1 : about->short_src,
                                (uint32_t)about->linedefined, is_file};
    if (about->linedefined) {
        /* This reads the caller, which must be one that we have checked. */
        about->name = NULL;
        if (step + 1 < weaver->steps + weaver->count)
            lua_getinfo((lua_State *)step->state, "n", about);
        function.name = about->name && strcmp(about->name, "?") != 0 ? about->name : "";
    }
    survey.agent->define(weaver->stack, id, &function);
}

/* The id stands for the source text, because a prototype's address may be used again. */
static uint64_t identify(Weaver *weaver, const Step *step, lua_Debug *about)
{
    const Prototype *prototype = step->prototype;
    lua_getinfo((lua_State *)step->state, "S", about);
    if (about->source != weaver->source) {
        weaver->source = about->source;
        weaver->source_hash = hash_text(about->source, about->srclen);
    }
    uint64_t lines = (uint64_t)prototype->first_line << 32 | (uint32_t)prototype->last_line;
    uint64_t shape = (uint64_t)prototype->code_size << 8 | prototype->parameter_count;
    uint64_t id = id_from(mix(mix(weaver->source_hash, lines), shape));
    if (!survey.agent->is_known(weaver->stack, id))
        define(weaver, step, id, about);
    return id;
}

static void emit_step(Weaver *weaver, const Step *step, const uint32_t *pc)
{
    const Prototype *prototype = step->prototype;
    if (!prototype) {
        const char *name = survey_builtin(step->c_function);
        if (name)
            emit_builtin(weaver, name);
        return;
    }
    Call call = *step->call;
    call.saved_pc = pc > prototype->code ? pc : prototype->code + 1;
    lua_Debug about;
    about.i_ci = (struct CallInfo *)&call;
    if (prototype != weaver->prototype) {
        weaver->prototype = prototype;
        weaver->id = identify(weaver, step, &about);
    }
    lua_getinfo((lua_State *)step->state, "l", &about);
    uint64_t line = (uint64_t)about.currentline;
    emit(weaver, weaver->id | (line <= CHANNEL_SCRIPT_LINE_MASK ? line : 0));
}

static size_t without_interpreter(const uint64_t *frames, size_t count)
{
    while (count && (runtime_range_has(survey.interpreter, frames[count - 1]) ||
                     runtime_range_has(survey.binding, frames[count - 1])))
        count--;
    return count;
}

/* How many of the native frames above a machine belong to the C function that it has called. The
 * insides of a built-in one are of interest only where it is using the CPU. */
static size_t frames_of_call(const uint64_t *frames, size_t count, const Step *step, bool is_busy)
{
    bool is_builtin = survey_builtin(step->c_function);
    if (is_builtin && !is_busy)
        return without_interpreter(frames, count);
    for (size_t i = count; i-- > 0 && count - i <= PLUMBING_DEPTH;) {
        if (survey.agent->function_at(frames[i]).start == step->c_function)
            return i + !is_builtin;
    }
    return count;
}

/* The native frames above one machine. What the interpreter does for an instruction counts as the
 * Lua function's own work. `called` is the C function that the machine is in, if any. */
static void emit_native(Weaver *weaver, const uint64_t *frames, size_t count, const Step *called)
{
    bool is_collecting = count && survey_is_collector(frames[count - 1]);
    if (is_collecting)
        count--;
    else if (called)
        count = frames_of_call(frames, count, called,
                               weaver->stack->is_interrupted && frames == weaver->stack->native);
    else
        count = without_interpreter(frames, count);
    for (size_t i = 0; i < count; i++)
        emit(weaver, frames[i]);
    if (is_collecting)
        emit_builtin(weaver, "[collector]");
}

/* Makes the calls that entered the machine as many as its native frames. Returns how many of those,
 * from the innermost, are left without calls. */
static size_t pair_up(Weaver *weaver, size_t machines)
{
    const RuntimeStack *stack = weaver->stack;
    size_t entries = 0;
    for (size_t i = 0; i < weaver->count; i++)
        entries += weaver->steps[i].enters_machine;
    if (weaver->is_cut || stack->is_cut)
        return 0;

    for (size_t i = weaver->count; i-- > 0 && entries > machines;) {
        if (weaver->steps[i].enters_machine && weaver->steps[i].is_resumable) {
            weaver->steps[i].enters_machine = false;
            entries--;
        }
    }
    for (size_t i = 0; i < weaver->count && entries > machines; i++) {
        entries -= weaver->steps[i].enters_machine;
        weaver->steps[i].enters_machine = false;
    }
    return machines - entries;
}

bool weave(RuntimeStack *stack)
{
    Weaver *weaver = stack->scratch;
    weaver->stack = stack;
    weaver->count = 0;
    weaver->is_cut = false;
    weaver->source = NULL;
    weaver->prototype = NULL;
    size_t machines = 0;
    for (size_t i = 0; i < stack->native_count; i++)
        machines += runtime_range_has(survey.machine, stack->native[i]);
    if (!machines || !read_steps(weaver))
        return false;

    size_t unpaired = pair_up(weaver, machines), done = 0;
    const Step *step = weaver->steps, *end = step + weaver->count;
    for (size_t i = 0; i < stack->native_count && step < end; i++) {
        if (!runtime_range_has(survey.machine, stack->native[i]))
            continue;
        if (unpaired) {
            unpaired--;
            continue;
        }
        const Step *running = step;
        while (running < end && !running->prototype)
            running++;
        emit_native(weaver, stack->native + done, i - done, running > step ? running - 1 : NULL);
        done = i + 1;
        for (bool is_last = false; step < end && !is_last; step++) {
            bool is_live = step == weaver->steps && step->prototype;
            emit_step(weaver, step, is_live ? live_pc(stack, step, i) : step->call->saved_pc);
            is_last = step->enters_machine;
        }
    }
    if (!done)
        return false;
    stack->is_cut |= weaver->is_cut;
    for (; done < stack->native_count && !weaver->is_cut; done++)
        emit(weaver, stack->native[done]);
    return true;
}
