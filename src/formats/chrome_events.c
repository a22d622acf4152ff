#include "formats/chrome_events.h"

#include "base/decimal.h"
#include "base/units.h"
#include "model/notes.h"

enum {
    FLUSH_BYTES = 64 << 10,
    FIRST_SPARE_TID = 1 << 22, /* the kernel's PID_MAX_LIMIT */
    STACK_FUNCTIONS = 12,
};

#define append_literal(buffer, text) g_string_append_len(buffer, text, sizeof(text) - 1)

/* The format counts microseconds. */
static void append_time(GString *buffer, int64_t time_ns)
{
    int64_t rest = time_ns % NS_PER_US;
    char fraction[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                       (char)('0' + rest % 10)};
    decimal_append(buffer, time_ns / NS_PER_US);
    g_string_append_len(buffer, fraction, sizeof fraction);
}

/* What is not UTF-8 becomes U+FFFD. */
static void append_escaped(GString *buffer, const char *text)
{
    while (*text) {
        const char *plain = text;
        while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            text++;
        g_string_append_len(buffer, plain, text - plain);
        if (!*text)
            return;

        gunichar character = g_utf8_get_char_validated(text, -1);
        bool is_valid = g_unichar_validate(character);
        if (character <= 0x7f)
            g_string_append_printf(buffer, "\\u%04x", character);
        else
            g_string_append_unichar(buffer, is_valid ? character : 0xfffd);
        text = is_valid ? g_utf8_next_char(text) : text + 1;
    }
}

static void append_string(GString *buffer, const char *text)
{
    g_string_append_c(buffer, '"');
    append_escaped(buffer, text);
    g_string_append_c(buffer, '"');
}

static void flush(ChromeWriter *writer)
{
    fwrite(writer->buffer->str, 1, writer->buffer->len, writer->out);
    g_string_truncate(writer->buffer, 0);
}

static void finish_event(ChromeWriter *writer)
{
    if (writer->has_arguments)
        g_string_append_c(writer->buffer, '}');
    if (writer->has_events)
        g_string_append_c(writer->buffer, '}');
    writer->has_arguments = false;
}

/* `category` and `name` may be NULL. The event stays open for its arguments. */
static void start_event(ChromeWriter *writer, char phase, ChromeTrack track, const char *category,
                        const char *name, int64_t time_ns)
{
    GString *buffer = writer->buffer;
    finish_event(writer);
    if (buffer->len >= FLUSH_BYTES)
        flush(writer);
    if (writer->has_events)
        g_string_append_c(buffer, ',');
    writer->has_events = true;

    append_literal(buffer, "\n{\"ph\":\"");
    g_string_append_c(buffer, phase);
    append_literal(buffer, "\",\"pid\":");
    decimal_append(buffer, track.pid);
    append_literal(buffer, ",\"tid\":");
    decimal_append(buffer, track.tid);
    append_literal(buffer, ",\"ts\":");
    append_time(buffer, time_ns);
    if (category) {
        append_literal(buffer, ",\"cat\":");
        append_string(buffer, category);
    }
    if (name) {
        append_literal(buffer, ",\"name\":");
        append_string(buffer, name);
    }
}

ChromeWriter chrome_open(const Selection *selection, FILE *out)
{
    return (ChromeWriter){
        .selection = selection,
        .recording = selection->recording,
        .from_ns = selection_start_ns(selection),
        .to_ns = selection_end_ns(selection),
        .out = out,
        .buffer = g_string_new("{\"traceEvents\":["),
        .next_tid = FIRST_SPARE_TID,
    };
}

void chrome_close(ChromeWriter *writer)
{
    g_auto(Notes) notes = {0};
    notes_add_recording(&notes, writer->selection, SUBJECT_ALL);

    GString *buffer = writer->buffer;
    finish_event(writer);
    append_literal(buffer, "\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"warnings\":[");
    vec_each (note, &notes) {
        if (note != notes.items)
            g_string_append_c(buffer, ',');
        append_string(buffer, *note);
    }
    append_literal(buffer, "]}}\n");
    flush(writer);
    g_string_free(buffer, TRUE);
}

ChromeTrack chrome_process_track(const ChromeWriter *writer, uint32_t process)
{
    uint32_t pid = writer->recording->processes.items[process].pid;
    return (ChromeTrack){.pid = pid, .tid = pid};
}

ChromeTrack chrome_thread_track(const ChromeWriter *writer, uint32_t thread)
{
    const Thread *known = &writer->recording->threads.items[thread];
    ChromeTrack track = chrome_process_track(writer, known->process);
    track.tid = known->tid;
    return track;
}

ChromeTrack chrome_add_track(ChromeWriter *writer, uint32_t process, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    ChromeTrack track = chrome_process_track(writer, process);
    track.tid = writer->next_tid++;
    chrome_name(writer, track, "thread_name", name);
    return track;
}

ChromeTrack chrome_add_thread_track(ChromeWriter *writer, uint32_t thread, const char *subject)
{
    const Thread *known = &writer->recording->threads.items[thread];
    return chrome_add_track(writer, known->process, "%s %u: %s",
                            *known->name ? known->name : "thread", known->tid, subject);
}

void chrome_name(ChromeWriter *writer, ChromeTrack track, const char *kind, const char *name)
{
    start_event(writer, 'M', track, NULL, kind, writer->from_ns);
    chrome_put_text(writer, "name", name);
}

void chrome_slice(ChromeWriter *writer, ChromeTrack track, const char *category, const char *name,
                  int64_t start_ns, int64_t end_ns)
{
    start_event(writer, 'X', track, category, name, start_ns);
    append_literal(writer->buffer, ",\"dur\":");
    append_time(writer->buffer, end_ns - start_ns);
}

bool chrome_flat_slice(ChromeWriter *writer, ChromeTrack *track, const char *category,
                       const char *name, int64_t start_ns, int64_t end_ns)
{
    bool is_empty = start_ns == end_ns;
    start_ns = MAX(start_ns, MAX(writer->from_ns, track->free_ns));
    end_ns = MIN(end_ns, writer->to_ns);
    if (start_ns > end_ns || (start_ns == end_ns && !is_empty))
        return false;
    chrome_slice(writer, *track, category, name, start_ns, end_ns);
    track->free_ns = end_ns;
    return true;
}

void chrome_begin(ChromeWriter *writer, ChromeTrack track, const char *category, const char *name,
                  int64_t time_ns)
{
    start_event(writer, 'B', track, category, name, time_ns);
}

void chrome_end(ChromeWriter *writer, ChromeTrack track, int64_t time_ns)
{
    start_event(writer, 'E', track, NULL, NULL, time_ns);
}

void chrome_instant(ChromeWriter *writer, ChromeTrack track, const char *category, const char *name,
                    int64_t time_ns)
{
    start_event(writer, 'i', track, category, name, time_ns);
    g_string_append(writer->buffer, track.tid ? ",\"s\":\"t\"" : ",\"s\":\"g\"");
}

void chrome_counter(ChromeWriter *writer, ChromeTrack track, const char *category, const char *name,
                    int64_t time_ns)
{
    start_event(writer, 'C', track, category, name, time_ns);
}

static void put_key(ChromeWriter *writer, const char *key)
{
    g_string_append(writer->buffer, writer->has_arguments ? "," : ",\"args\":{");
    writer->has_arguments = true;
    append_string(writer->buffer, key);
    g_string_append_c(writer->buffer, ':');
}

void chrome_put_text(ChromeWriter *writer, const char *key, const char *text)
{
    put_key(writer, key);
    append_string(writer->buffer, text);
}

void chrome_put_integer(ChromeWriter *writer, const char *key, int64_t value)
{
    put_key(writer, key);
    decimal_append(writer->buffer, value);
}

void chrome_put_real(ChromeWriter *writer, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    put_key(writer, key);
    g_string_append(writer->buffer, g_ascii_dtostr(text, sizeof text, value));
}

/* The kernel's frames would crowd out the program's. */
static StackId without_kernel(const StackTable *table, StackId stack)
{
    for (;;) {
        TraceStack node = stack_table_stack(table, stack);
        uint32_t module = stack_table_frame(table, node.frame)->module;
        if (!node.callers.index || table->modules.items[module].kind != MODULE_KERNEL)
            return stack;
        stack = node.callers;
    }
}

void chrome_put_stack(ChromeWriter *writer, const char *key, StackId stack)
{
    if (!stack.index)
        return;
    SymbolPath path = {0};
    const StackTable *table = &writer->recording->stacks;
    stack_table_expand(table, without_kernel(table, stack), &path);
    put_key(writer, key);
    g_string_append_c(writer->buffer, '"');
    for (size_t i = 0; i < MIN(path.count, STACK_FUNCTIONS); i++) {
        if (i)
            append_literal(writer->buffer, "\\n");
        append_escaped(writer->buffer, path.items[i]->function);
    }
    g_string_append(writer->buffer, path.count > STACK_FUNCTIONS ? "\\n…\"" : "\"");
    vec_clear(&path);
}
