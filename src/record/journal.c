#include "record/journal.h"

#include "base/units.h"
static const int64_t LONGEST_DEBT_NS = 5 * NS_PER_SECOND;

enum {
    MAX_WARNINGS = 100,
    MAX_PLACES = 1 << 20,
    MAX_PLACE_TEXT_BYTES = 128 << 20,
};

typedef struct {
    uint32_t kind;
    uint32_t function; /* these two are in `place_texts` */
    uint32_t file;
    uint32_t line;
    uint32_t function_line;
} PlaceKey;

void journal_open(Journal *journal, TraceWriter *writer)
{
    *journal = (Journal){.modules = modules_new(), .writer = writer, .tables.writer = writer};
    timebase_start(&journal->time);
    journal_write(journal, TRACE_SEGMENT, .segment = {0});
}

void journal_clear(Journal *journal)
{
    epilogues_end(&journal->epilogues, INT64_MAX);
    g_clear_pointer(&journal->modules, modules_free);
    g_clear_pointer(&journal->writer, trace_writer_free);
    trace_tables_clear(&journal->tables);
    interner_clear(&journal->warnings);
    interner_clear(&journal->place_texts);
    interner_clear(&journal->places);
}

static void declare(Journal *journal, Module *module)
{
    char build_id[BUILD_ID_TEXT_BYTES];
    journal_write(journal, TRACE_MODULE,
                  .module = {module->key, module->kind, module->path,
                             build_id_format(&module->build_id, build_id)});
    module->declared_in = journal->segment + 1;
    if (module->problem)
        journal_warn(journal, SUBJECT_ALL, "frames in %s have no names: %s", module->path,
                     module->problem);
}

static bool find_text(const Journal *journal, const char *text, uint32_t *index)
{
    return interner_find(&journal->place_texts, text, strlen(text), index);
}

static uint32_t keep_text(Journal *journal, const char *text)
{
    bool added;
    uint32_t index = interner_add_string(&journal->place_texts, text, &added);
    journal->place_text_bytes += added ? strlen(text) : 0;
    return index;
}

PlaceId journal_place(Journal *journal, ModuleKind kind, SourcePlace place)
{
    PlaceKey key = {.kind = kind, .line = place.line, .function_line = place.function_line};
    uint32_t index;
    if (find_text(journal, place.function, &key.function) &&
        find_text(journal, place.file, &key.file) &&
        interner_find(&journal->places, &key, sizeof key, &index))
        return (PlaceId){index + 1};

    if (interner_count(&journal->places) >= MAX_PLACES ||
        journal->place_text_bytes >= MAX_PLACE_TEXT_BYTES) {
        journal_warn(journal, SUBJECT_ALL,
                     "the program gave too many different names to zones or script frames: later "
                     "ones are all [too many names]");
        place = (SourcePlace){.function = "[too many names]", .file = ""};
        key = (PlaceKey){.kind = kind};
    }
    key.function = keep_text(journal, place.function);
    key.file = keep_text(journal, place.file);
    return (PlaceId){interner_add(&journal->places, &key, sizeof key, NULL) + 1};
}

SourcePlace journal_get_place(const Journal *journal, PlaceId id)
{
    const PlaceKey *key = interner_get(&journal->places, id.number - 1);
    return (SourcePlace){interner_get(&journal->place_texts, key->function),
                         interner_get(&journal->place_texts, key->file), key->line,
                         key->function_line};
}

FrameId journal_place_frame(Journal *journal, PlaceId id)
{
    const PlaceKey *key = interner_get(&journal->places, id.number - 1);
    return journal_frame(journal, modules_of_places(journal->modules, key->kind), id.number);
}

static void name_place(Journal *journal, FrameId frame, PlaceId id)
{
    SourcePlace place = journal_get_place(journal, id);
    TraceSymbol symbol = {.frame = frame, .line = place.line, .function_line = place.function_line};
    symbol.function = trace_intern_string(&journal->tables, place.function);
    symbol.file = trace_intern_string(&journal->tables, place.file);
    journal_write(journal, TRACE_SYMBOL, .symbol = symbol);
}

FrameId journal_frame(Journal *journal, Module *module, uint64_t address)
{
    if (module->declared_in != journal->segment + 1)
        declare(journal, module);
    uint32_t known = interner_count(&journal->tables.frames);
    FrameId frame = trace_intern_frame(&journal->tables, (TraceFrame){module->key, address});
    if (frame.index > known && module_kind_has_places(module->kind))
        name_place(journal, frame, (PlaceId){(uint32_t)address});
    return frame;
}

StackId journal_add_label(Journal *journal, StackId callers, const char *label)
{
    FrameId frame = journal_frame(journal, modules_label(journal->modules, label), 0);
    return trace_intern_stack(&journal->tables, callers, frame);
}

StackId journal_label(Journal *journal, const char *label)
{
    return journal_add_label(journal, (StackId){0}, label);
}

static void write_warning(Journal *journal, uint32_t index)
{
    const char *warning = interner_get(&journal->warnings, index);
    journal_write(journal, TRACE_WARNING,
                  .warning = {journal->time.horizon_ns, (uint8_t)warning[0], warning + 1});
}

void journal_warn(Journal *journal, Subject subject, const char *format, ...)
{
    g_autoptr(GString) warning = g_string_new(NULL);
    if (interner_count(&journal->warnings) < MAX_WARNINGS) {
        va_list args;
        va_start(args, format);
        g_string_append_c(warning, (char)subject);
        g_string_append_vprintf(warning, format, args);
        va_end(args);
    } else {
        g_string_append_c(warning, SUBJECT_ALL);
        g_string_append_printf(warning, "warnings after the first %d were not kept", MAX_WARNINGS);
    }

    bool added;
    uint32_t index = interner_add(&journal->warnings, warning->str, warning->len, &added);
    if (added)
        write_warning(journal, index);
}

void journal_owe(Journal *journal, int64_t since_ns)
{
    if (journal->time.horizon_ns - since_ns < LONGEST_DEBT_NS)
        journal->owed_since_ns = MIN(journal->owed_since_ns, since_ns);
}

bool journal_flush(Journal *journal, GError **error)
{
    for (uint32_t kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        if (journal->lost[kind])
            journal_write(journal, TRACE_LOSS,
                          .loss = {journal->time.horizon_ns, kind, journal->lost[kind]});
        journal->lost[kind] = 0;
    }
    return trace_writer_flush(journal->writer, error);
}

void journal_begin_checkpoint(Journal *journal)
{
    journal->previous = journal->tables;
    journal->tables = (TraceTables){.writer = journal->writer};
    vec_extend_to(&journal->carried, interner_count(&journal->previous.stacks) + 1);

    journal_write(journal, TRACE_SEGMENT,
                  .segment = {++journal->segment, journal->time.horizon_ns});
    for (uint32_t i = 0; i < interner_count(&journal->warnings); i++)
        write_warning(journal, i);
}

FrameId journal_carry_frame(Journal *journal, FrameId previous)
{
    if (!previous.index)
        return previous;
    TraceFrame frame = trace_tables_frame(&journal->previous, previous);
    return journal_frame(journal, modules_get(journal->modules, frame.module), frame.address);
}

/* Recurses once for each frame, and stacks are of bounded depth. */
StackId journal_carry(Journal *journal, StackId previous)
{
    StackId *carried = &journal->carried.items[previous.index];
    if (previous.index && !carried->index) {
        TraceStack stack = trace_tables_stack(&journal->previous, previous);
        StackId callers = journal_carry(journal, stack.callers);
        *carried = trace_intern_stack(&journal->tables, callers,
                                      journal_carry_frame(journal, stack.frame));
    }
    return *carried;
}

StringId journal_carry_string(Journal *journal, StringId previous)
{
    return trace_intern_string(&journal->tables, trace_tables_string(&journal->previous, previous));
}

void journal_end_checkpoint(Journal *journal)
{
    trace_tables_clear(&journal->previous);
    vec_clear(&journal->carried);
}
