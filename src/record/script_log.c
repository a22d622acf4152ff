#include "record/script_log.h"

#include "base/text.h"
#include "channel/script_events.h"
#include "record/bequests.h"
#include "record/instrument.h"
#include "record/lua_source.h"
#include "record/script_stack.h"

enum {
    MAX_FUNCTIONS = 1 << 20, /* of one program */
};

typedef struct {
    bool has_seen_runtime;
    char *source_path; /* of the last file that was read */
    LuaSource *source;
} ScriptLog;

/* A program with a runtime. */
typedef struct {
    char *folder;
    GHashTable *functions; /* the number of a place, by id */
} Program;

static ScriptLog *log_of(Session *session)
{
    if (!session->instruments[INSTRUMENT_SCRIPTS])
        session->instruments[INSTRUMENT_SCRIPTS] = g_new0(ScriptLog, 1);
    return session->instruments[INSTRUMENT_SCRIPTS];
}

static Program *program_of(Process *process)
{
    if (!process->instruments[INSTRUMENT_SCRIPTS]) {
        Program *program = g_new(Program, 1);
        *program = (Program){g_strdup(""), g_hash_table_new(NULL, NULL)};
        process->instruments[INSTRUMENT_SCRIPTS] = program;
    }
    return process->instruments[INSTRUMENT_SCRIPTS];
}

static ScriptStack *stack_of(Thread *thread)
{
    if (!thread->instruments[INSTRUMENT_SCRIPTS])
        thread->instruments[INSTRUMENT_SCRIPTS] = g_new0(ScriptStack, 1);
    return thread->instruments[INSTRUMENT_SCRIPTS];
}

StackId script_log_mix(Session *session, Thread *thread, StackId native)
{
    ScriptStack *stack = thread->instruments[INSTRUMENT_SCRIPTS];
    return stack ? script_stack_mix(stack, &session->journal, native) : native;
}

static const LuaSource *source_at(ScriptLog *log, const char *path)
{
    if (g_strcmp0(log->source_path, path) != 0) {
        lua_source_free(log->source);
        g_free(log->source_path);
        log->source = lua_source_read(path);
        log->source_path = g_strdup(path);
    }
    return log->source;
}

/* The first name that a function gets is kept. */
static void define(Session *session, Program *program, const ChannelScriptFunction *function,
                   SourcePlace place)
{
    void *id = (void *)(uintptr_t)function->id;
    if (g_hash_table_contains(program->functions, id) ||
        g_hash_table_size(program->functions) >= MAX_FUNCTIONS)
        return;
    g_autofree char *path = NULL, *defined = NULL, *stand_in = NULL;
    if (function->is_lua_file) {
        path = g_canonicalize_filename(place.file, *program->folder == '/' ? program->folder : "/");
        const LuaSource *source = source_at(log_of(session), path);
        place.file = source ? path : place.file;
        defined = source ? lua_source_name(source, place.line) : NULL;
        place.function = defined ? defined : place.function;
    }
    if (!*place.function) {
        stand_in = g_strdup_printf(
            "%s:%u", function->is_lua_file ? text_basename(place.file) : place.file, place.line);
        place.function = stand_in;
    }
    place.function_line = place.line;
    PlaceId known = journal_place(&session->journal, MODULE_SCRIPT, place);
    g_hash_table_insert(program->functions, id, GUINT_TO_POINTER(known.number));
}

static bool on_function(Session *session, const AgentEvent *event)
{
    ChannelScriptFunction function;
    char text[2 * CHANNEL_SCRIPT_TEXT_BYTES + 2];
    size_t size = agent_event_size(event) - sizeof function;
    if (!agent_event_copy(event, &function, sizeof function) || size > sizeof text - 2)
        return false;
    memcpy(text, event->bytes + sizeof function, size);
    text[size] = text[size + 1] = '\0';

    SourcePlace place = {text, text + strlen(text) + 1, function.line, 0};
    if (event->header.kind == EVENT_SCRIPT_PUSH)
        script_stack_push(stack_of(event->thread), &session->journal, place,
                          event->slots[event->header.slot]);
    else
        define(session, program_of(event->thread->process), &function, place);
    return true;
}

static StackId add_woven(Journal *journal, const Program *program, StackId callers, uint64_t word)
{
    void *id = (void *)(uintptr_t)(word & ~CHANNEL_SCRIPT_LINE_MASK);
    PlaceId function = {GPOINTER_TO_UINT(g_hash_table_lookup(program->functions, id))};
    if (!function.number)
        return journal_add_label(journal, callers, LABEL_LOST);
    SourcePlace place = journal_get_place(journal, function);
    place.line = (uint32_t)(word & CHANNEL_SCRIPT_LINE_MASK);
    FrameId frame = journal_place_frame(journal, journal_place(journal, MODULE_SCRIPT, place));
    return trace_intern_stack(&journal->tables, callers, frame);
}

static bool on_stack(Session *session, const AgentEvent *event)
{
    ChannelStack header;
    if (!agent_event_copy(event, &header, sizeof header) || event->header.slot == CHANNEL_NO_STACK)
        return false;
    Process *process = event->thread->process;
    size_t count = (agent_event_size(event) - sizeof header) / sizeof(uint64_t);
    const volatile uint64_t *frames = ((const ChannelStack *)event->bytes)->frames;

    StackId stack =
        header.is_cut || !count ? journal_label(&session->journal, LABEL_CUT) : (StackId){0};
    while (count--) {
        uint64_t word = frames[count];
        StackId *known = stacks_step(&session->stacks, process, stack, word);
        if (!known->index)
            *known = word & CHANNEL_SCRIPT_FRAME
                         ? add_woven(&session->journal, program_of(process), stack, word)
                         : stacks_add_address(&session->stacks, process, stack, word);
        stack = *known;
    }
    event->slots[event->header.slot] = script_log_mix(session, event->thread, stack);
    return true;
}

static void stack_free(void *stack)
{
    script_stack_clear(stack);
    g_free(stack);
}

static bool bequeath(Session *session, const AgentEvent *event)
{
    ScriptStack *estate = g_new0(ScriptStack, 1);
    script_stack_copy(estate, stack_of(event->thread));
    return bequests_leave(&session->bequests[INSTRUMENT_SCRIPTS], event, estate);
}

static void inherit(Session *session, const AgentEvent *event)
{
    ScriptStack *estate = bequests_claim(&session->bequests[INSTRUMENT_SCRIPTS], event);
    if (!estate)
        return;
    script_stack_copy(stack_of(event->thread), estate);
    stack_free(estate);
}

static bool on_number(Session *session, const AgentEvent *event)
{
    ChannelScriptNumber told;
    if (!agent_event_copy(event, &told, sizeof told))
        return false;
    ScriptStack *stack = stack_of(event->thread);
    switch (event->header.kind) {
    case EVENT_SCRIPT_LINE:
        script_stack_set_line(stack, (uint32_t)told.number);
        return true;
    case EVENT_SCRIPT_POP:
        script_stack_pop(stack);
        return true;
    case EVENT_SCRIPT_RESET:
        script_stack_clear(stack);
        journal_warn(&session->journal, SUBJECT_ALL,
                     "the recorder fell behind, so some stacks have wrong or no script frames");
        return true;
    case EVENT_SCRIPT_TICK:
        cpu_ledger_tick(&session->cpu, event->thread, event->slots[event->header.slot], told.number,
                        event->time_ns);
        return true;
    default:
        return false;
    }
}

static bool on_runtime(Session *session, const AgentEvent *event)
{
    Program *program = program_of(event->thread->process);
    g_free(program->folder);
    program->folder = g_strndup((const char *)event->bytes + sizeof(ChannelEvent),
                                agent_event_size(event) - sizeof(ChannelEvent));
    log_of(session)->has_seen_runtime = true;
    return true;
}

static bool handle(Session *session, const AgentEvent *event)
{
    switch (event->header.kind) {
    case EVENT_SCRIPT_PUSH:
    case EVENT_SCRIPT_FUNCTION:
        return on_function(session, event);
    case EVENT_SCRIPT_STACK:
        return on_stack(session, event);
    case EVENT_SCRIPT_RUNTIME:
        return agent_event_size(event) >= sizeof(ChannelEvent) && on_runtime(session, event);
    case EVENT_SCRIPT_LEFT:
        return bequeath(session, event);
    case EVENT_SCRIPT_CLAIMED:
        inherit(session, event);
        return true;
    default:
        return on_number(session, event);
    }
}

static void begin_program(G_GNUC_UNUSED Session *session, Process *process, Process *parent,
                          G_GNUC_UNUSED int64_t time_ns)
{
    const Program *parents = parent ? parent->instruments[INSTRUMENT_SCRIPTS] : NULL;
    if (!parents)
        return;
    Program *program = program_of(process);
    g_free(program->folder);
    program->folder = g_strdup(parents->folder);
}

static void checkpoint(Session *session)
{
    tasks_each (Process, process, session->tasks.processes) {
        tasks_each (Thread, thread, process->threads) {
            if (thread->instruments[INSTRUMENT_SCRIPTS])
                script_stack_carry(stack_of(thread), &session->journal);
        }
    }
    vec_each (bequest, &session->bequests[INSTRUMENT_SCRIPTS].waiting)
        script_stack_carry(bequest->estate, &session->journal);
}

static void end_thread(Session *session, Thread *thread, int64_t time_ns)
{
    cpu_ledger_tick(&session->cpu, thread, (StackId){0}, false, time_ns);
    g_clear_pointer(&thread->instruments[INSTRUMENT_SCRIPTS], stack_free);
}

static void end_program(Session *session, Process *process)
{
    tasks_each (Thread, thread, process->threads) {
        if (thread->instruments[INSTRUMENT_SCRIPTS])
            script_stack_clear(stack_of(thread));
        cpu_ledger_tick(&session->cpu, thread, (StackId){0}, false, thread->clock.held_until_ns);
    }
    Program *program = g_steal_pointer(&process->instruments[INSTRUMENT_SCRIPTS]);
    if (!program)
        return;
    g_hash_table_unref(program->functions);
    g_free(program->folder);
    g_free(program);
}

static void close_log(Session *session)
{
    ScriptLog *log = g_steal_pointer(&session->instruments[INSTRUMENT_SCRIPTS]);
    if (!log)
        return;
    lua_source_free(log->source);
    g_free(log->source_path);
    g_free(log);
}

void script_log_expect_lua(Session *session)
{
    if (!log_of(session)->has_seen_runtime)
        journal_warn(&session->journal, SUBJECT_ALL,
                     "there are no Lua frames, because no program took up Sonde's module: --lua "
                     "needs the interpreter of Lua 5.4.3 or later, without -E; a program that "
                     "embeds Lua must call sonde_lua_register()");
}

const Instrument SCRIPT_INSTRUMENT = {
    .handle = handle,
    .begin_program = begin_program,
    .checkpoint = checkpoint,
    .end_thread = end_thread,
    .end_program = end_program,
    .close = close_log,
    .free_estate = stack_free,
};
