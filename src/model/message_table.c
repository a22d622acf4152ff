#include "model/message_table.h"

#include "base/error.h"
#include "model/notes.h"
#include "model/recording_keys.h"
#include "model/value_limit.h"

struct MessageTable {
    Messages told; /* the program's, in the order of the trace */
    VEC(TraceLoss) losses;
    bool has_late_messages;
};

static const char *const LEVELS[LEVEL_COUNT] = {
    [LEVEL_TRACE] = "trace",     [LEVEL_DEBUG] = "debug", [LEVEL_INFO] = "info",
    [LEVEL_WARNING] = "warning", [LEVEL_ERROR] = "error", [LEVEL_FATAL] = "fatal",
};

static const char *keep(Messages *messages, const char *text)
{
    size_t size_bytes = strlen(text) + 1;
    return memcpy(arena_alloc(&messages->texts, size_bytes), text, size_bytes);
}

bool message_table_add(Recording *recording, const TraceRecord *record, GError **error)
{
    if (!recording->messages)
        recording->messages = g_new0(MessageTable, 1);
    MessageTable *table = recording->messages;
    if (record->kind == TRACE_LOSS) {
        if (record->loss.kind < LOSS_KIND_COUNT && record->loss.count)
            vec_push(&table->losses, record->loss);
        return true;
    }

    const TraceMessage *told = &record->message;
    Message message = {.time_ns = told->time_ns,
                       .text = keep(&table->told, told->text),
                       .level = MIN(told->level, LEVEL_FATAL),
                       .source = SOURCE_PROGRAM};
    if (!recording_find_thread(recording, told->thread, &message.thread, error))
        return false;
    if (told->stack.index)
        message.stack = stack_table_resolve(&recording->stacks, told->stack);
    table->has_late_messages |=
        table->told.list.count && vec_last(&table->told.list)->time_ns > message.time_ns;
    vec_push(&table->told.list, message);
    recording_see_time(recording, told->time_ns);
    return true;
}

void message_table_free(MessageTable *table)
{
    messages_clear(&table->told);
    vec_clear(&table->losses);
    g_free(table);
}

static bool is_in_range(const Selection *selection, int64_t time_ns)
{
    return time_ns >= selection->from_ns && time_ns < selection->to_ns;
}

static void add_programs(Messages *messages, const Selection *selection, const MessageTable *table)
{
    vec_each (message, &table->told.list) {
        if (is_in_range(selection, message->time_ns) &&
            selection_has_thread(selection, message->thread) &&
            selection_is_in_zone(selection, message->thread, message->time_ns))
            vec_push(&messages->list, *message);
    }
}

static void add_own(Messages *messages, const Selection *selection, int64_t time_ns,
                    MessageLevel level, const char *text)
{
    if (is_in_range(selection, time_ns))
        vec_push(&messages->list,
                 (Message){time_ns, keep(messages, text), .level = level, .source = SOURCE_SONDE});
}

static void add_sondes(Messages *messages, const Selection *selection)
{
    static const char *const MARKS[] = {
        [MARK_TEXT] = "mark: ",
        [MARK_PAUSE] = "the recording was paused",
        [MARK_RESUME] = "the recording was resumed",
        [MARK_SNAPSHOT] = "snapshot: ",
    };
    const Recording *recording = selection->recording;
    vec_each (warning, &recording->warnings)
        add_own(messages, selection, warning->time_ns, LEVEL_WARNING, warning->text);
    vec_each (mark, &recording->marks) {
        g_autofree char *text = g_strconcat(MARKS[mark->kind], mark->text, NULL);
        add_own(messages, selection, mark->time_ns, LEVEL_INFO, text);
    }
    if (!recording->messages)
        return;
    vec_each (loss, &recording->messages->losses) {
        g_autofree char *text = notes_loss_text(loss->kind, (int64_t)MIN(loss->count, VALUE_LIMIT));
        add_own(messages, selection, loss->time_ns, LEVEL_WARNING, text);
    }
}

static int by_time(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return COMPARE(((const Message *)a)->time_ns, ((const Message *)b)->time_ns);
}

const Messages *message_table_told(Recording *recording)
{
    MessageTable *table = recording->messages;
    if (!table)
        return NULL;
    if (table->has_late_messages)
        g_qsort_with_data(table->told.list.items, (int)table->told.list.count, sizeof(Message),
                          by_time, NULL);
    table->has_late_messages = false;
    return &table->told;
}

Messages messages_select(const Selection *selection, unsigned sources)
{
    Messages messages = {0};
    if (sources & SOURCE_SONDE && !selection->picks_tasks && !selection->zone)
        add_sondes(&messages, selection);
    if (sources & SOURCE_PROGRAM && selection->recording->messages)
        add_programs(&messages, selection, selection->recording->messages);
    /* This sort is stable, so a thread's messages of one instant stay in their order. */
    g_qsort_with_data(messages.list.items, (int)MIN(messages.list.count, (size_t)INT_MAX),
                      sizeof(Message), by_time, NULL);
    return messages;
}

void messages_clear(Messages *messages)
{
    vec_clear(&messages->list);
    arena_clear(&messages->texts);
}

const char *message_level_name(MessageLevel level)
{
    return LEVELS[level];
}

const char *message_source_name(MessageSource source)
{
    return source == SOURCE_PROGRAM ? "program" : "sonde";
}

bool message_level_parse(const char *name, MessageLevel *level, GError **error)
{
    for (MessageLevel known = 0; known < LEVEL_COUNT; known++) {
        if (g_ascii_strcasecmp(name, LEVELS[known]) == 0) {
            *level = known;
            return true;
        }
    }
    return error_set_usage(error, "'%s' is not trace, debug, info, warning, error or fatal", name);
}

bool message_source_parse(const char *name, MessageSource *source, GError **error)
{
    *source = g_ascii_strcasecmp(name, "sonde") == 0 ? SOURCE_SONDE : SOURCE_PROGRAM;
    return g_ascii_strcasecmp(name, message_source_name(*source)) == 0 ||
           error_set_usage(error, "'%s' is neither program nor sonde", name);
}
