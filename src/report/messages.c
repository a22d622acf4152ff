/* Messages come by the million, so each is written as it is met, and what many of them share, such
 * as a stack, is formatted once. */
#include "report/messages.h"

#include "base/text.h"
#include "report/print.h"
#include "report/site.h"

#include <inttypes.h>

typedef struct {
    const Recording *recording;
    bool json;
    FILE *out;
    char **senders; /* by thread, and by stack: as they are written, or NULL until then */
    char **stacks;
} Writer;

static char *dump(json_t *value)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    return text;
}

static char *format_sender(const Writer *writer, const Thread *thread)
{
    uint32_t pid = writer->recording->processes.items[thread->process].pid;
    g_autofree char *name =
        writer->json ? dump(json_text(thread->name)) : text_printable(thread->name);
    return writer->json
               ? g_strdup_printf("\"pid\": %u, \"tid\": %u, \"thread\": %s", pid, thread->tid, name)
               : g_strdup_printf("%u/%u %s", pid, thread->tid, name);
}

static const char *sender_of(Writer *writer, const Message *message)
{
    if (message->source == SOURCE_SONDE)
        return writer->json ? "\"pid\": null, \"tid\": null, \"thread\": null" : "sonde";
    char **sender = &writer->senders[message->thread];
    if (!*sender)
        *sender = format_sender(writer, &writer->recording->threads.items[message->thread]);
    return *sender;
}

/* The overloads of sonde.hpp are compiled into the program, but are not where it spoke. */
static void drop_wrappers(SymbolPath *path)
{
    size_t kept = 0;
    for (size_t i = 0; i < path->count; i++) {
        if (kept || !g_str_has_prefix(path->items[i]->function, "sonde::enabled::"))
            path->items[kept++] = path->items[i];
    }
    path->count = kept;
}

static char *format_stack(const Writer *writer, StackId stack)
{
    SymbolPath path = {0};
    stack_table_expand(&writer->recording->stacks, stack, &path);
    drop_wrappers(&path);
    char *text = NULL;
    if (writer->json) {
        json_auto_t *holder = json_object();
        site_put_path(holder, &path);
        text = json_dumps(json_object_get(holder, "stack"), 0);
    } else {
        size_t size;
        FILE *draft = open_memstream(&text, &size);
        if (!draft)
            g_error("out of memory");
        site_print_path(draft, &path, 0, SIZE_MAX);
        fclose(draft);
    }
    vec_clear(&path);
    return text;
}

static const char *stack_of(Writer *writer, const Message *message)
{
    if (!message->stack.index)
        return writer->json ? "[]" : "";
    char **text = &writer->stacks[message->stack.index];
    if (!*text)
        *text = format_stack(writer, message->stack);
    return *text;
}

static void write_json_string(const char *text, FILE *out)
{
    const char *end = text;
    while (g_ascii_isprint(*end) && *end != '"' && *end != '\\')
        end++;
    if (*end) {
        g_autofree char *quoted = dump(json_text(text));
        fputs(quoted, out);
    } else {
        fprintf(out, "\"%s\"", text);
    }
}

static void write_json_message(Writer *writer, const Message *message, bool is_first)
{
    fprintf(writer->out,
            "%s\n    {\"time_ns\": %" PRId64
            ", \"level\": \"%s\", \"source\": \"%s\", %s, \"text\": ",
            is_first ? "" : ",", message->time_ns, message_level_name(message->level),
            message_source_name(message->source), sender_of(writer, message));
    write_json_string(message->text, writer->out);
    fprintf(writer->out, ", \"stack\": %s}", stack_of(writer, message));
}

static void print_message(Writer *writer, const Message *message)
{
    /* Many programs end their lines themselves. */
    g_autofree char *line = g_strchomp(g_strdup(message->text));
    g_autofree char *text = text_printable(line);
    fprintf(writer->out, "%4" PRId64 ".%06" PRId64 "s  %-7s  [%s]  %s\n%s",
            message->time_ns / NS_PER_SECOND, message->time_ns % NS_PER_SECOND / NS_PER_US,
            message_level_name(message->level), sender_of(writer, message), text,
            stack_of(writer, message));
}

static void write_messages(const Recording *recording, const Messages *messages, bool json,
                           FILE *out)
{
    size_t thread_count = recording->threads.count,
           stack_count = recording->stacks.stacks.count + 1;
    g_auto(Arena) scratch = {0};
    char **texts = arena_new(&scratch, char *, thread_count + stack_count);
    Writer writer = {recording, json, out, .senders = texts, .stacks = texts + thread_count};
    for (size_t i = 0; i < messages->list.count && !ferror(out); i++) {
        if (json)
            write_json_message(&writer, &messages->list.items[i], i == 0);
        else
            print_message(&writer, &messages->list.items[i]);
    }
    for (size_t i = 0; i < thread_count + stack_count; i++)
        g_free(texts[i]);
}

static void sift(Messages *messages, const ReportOptions *options)
{
    size_t kept = 0;
    vec_each (message, &messages->list) {
        if (message->level >= options->least_level &&
            (!options->pattern || g_regex_match(options->pattern, message->text, 0, NULL)))
            messages->list.items[kept++] = *message;
    }
    messages->list.count = kept;
}

/* Those that have not just been printed as messages. */
static void print_other_notes(const Messages *messages, const Notes *notes, FILE *out)
{
    g_autoptr(GHashTable) printed = g_hash_table_new(g_str_hash, g_str_equal);
    vec_each (message, &messages->list) {
        if (message->source == SOURCE_SONDE)
            g_hash_table_add(printed, (void *)message->text);
    }
    g_auto(Notes) others = {0};
    vec_each (note, notes) {
        if (!g_hash_table_contains(printed, *note))
            notes_add(&others, "%s", *note);
    }
    print_notes(out, &others);
}

void report_messages(const Selection *selection, const ReportOptions *options, FILE *out)
{
    g_auto(Messages) messages =
        messages_select(selection, options->message_source ? options->message_source
                                                           : SOURCE_PROGRAM | SOURCE_SONDE);
    sift(&messages, options);
    size_t count = messages.list.count;
    messages.list.count = report_limit(options, options->row_count, 0,
                                       report_limit(options, options->log_count, 0, count));
    size_t hidden_count = count - messages.list.count;
    g_auto(Notes) notes = {0};
    notes_add_recording(&notes, selection, SUBJECT_MESSAGES);

    if (options->json) {
        json_auto_t *root = json_object();
        json_put_integer(root, "count", (int64_t)count);
        json_put(root, "warnings", json_notes(&notes));
        json_write_open(root, "messages", out);
        write_messages(selection->recording, &messages, true, out);
        json_write_close(out);
        return;
    }
    write_messages(selection->recording, &messages, false, out);
    if (!count)
        print_line(out, "No messages.");
    if (hidden_count)
        print_line(out, "(%s hidden)", print_plural((int64_t)hidden_count, "later message").text);
    print_other_notes(&messages, &notes, out);
}
