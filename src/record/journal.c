#include "record/journal.h"

enum {
    MAX_WARNINGS = 100
};

void journal_open(Journal *journal, TraceWriter *writer)
{
    *journal = (Journal){.modules = modules_new(), .writer = writer, .tables.writer = writer};
    timebase_start(&journal->time);
    journal_write(journal, TRACE_SEGMENT, .segment = {0});
}

void journal_clear(Journal *journal)
{
    g_clear_pointer(&journal->modules, modules_free);
    g_clear_pointer(&journal->writer, trace_writer_free);
    trace_tables_clear(&journal->tables);
    interner_clear(&journal->warnings);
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

FrameId journal_frame(Journal *journal, Module *module, uint64_t address)
{
    if (module->declared_in != journal->segment + 1)
        declare(journal, module);
    return trace_intern_frame(&journal->tables, (TraceFrame){module->key, address});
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

/* Recurses once for each frame, and stacks are of bounded depth. */
StackId journal_carry(Journal *journal, StackId previous)
{
    StackId *carried = &journal->carried.items[previous.index];
    if (previous.index && !carried->index) {
        TraceStack stack = trace_tables_stack(&journal->previous, previous);
        TraceFrame frame = trace_tables_frame(&journal->previous, stack.frame);
        StackId callers = journal_carry(journal, stack.callers);
        Module *module = modules_get(journal->modules, frame.module);
        *carried = trace_intern_stack(&journal->tables, callers,
                                      journal_frame(journal, module, frame.address));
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
