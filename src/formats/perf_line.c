/* Commands hold spaces and digits, and nothing marks a number as a thread, a period or an address.
 * A time or an event, which end in colons, tells most by its place. The rest is told by the widths
 * to which perf pads its columns. */
#include "formats/perf_line.h"

enum {
    ADDRESS_COLUMNS = 17, /* with the space before it */
    PERIOD_COLUMNS = 10,
    TID_COLUMNS = 5,
    WORD_LIMIT = 16, /* up to the event; a command has at most 15 bytes */
};

static bool parse_time(Slice word, int64_t *time_ns)
{
    int64_t seconds, fraction;
    if (!slice_chop(&word, ":") || !slice_eat_integer(&word, &seconds) || !slice_eat(&word, ".") ||
        slice_size(word) > 9 || !slice_to_integer(word, &fraction) || seconds < 0 || fraction < 0)
        return false;
    for (size_t digits = slice_size(word); digits < 9; digits++)
        fraction *= 10;
    return !__builtin_mul_overflow(seconds, 1000000000, time_ns) &&
           !__builtin_add_overflow(*time_ns, fraction, time_ns);
}

/* `start` is the end of the word before. */
static bool is_padded_address(const char *start, Slice word)
{
    uint64_t address;
    return word.end - start >= ADDRESS_COLUMNS && slice_to_hex(word, &address);
}

static bool is_cpu(Slice word)
{
    int64_t cpu;
    return slice_eat(&word, "[") && slice_chop(&word, "]") && slice_to_integer(word, &cpu);
}

static bool parse_ids(Slice word, PerfHeader *header)
{
    int64_t first;
    if (!slice_eat_integer(&word, &first))
        return false;
    header->pid = header->tid = first;
    header->has_pid = slice_eat(&word, "/") && slice_to_integer(word, &header->tid);
    header->has_tid = header->has_pid || slice_is_empty(word);
    return header->has_tid;
}

/* The letters of -F +misc, such as U for user mode. */
static bool is_mode(Slice word)
{
    for (const char *at = word.at; at < word.end; at++) {
        if (!strchr("KUHGgMESp", *at))
            return false;
    }
    return !slice_is_empty(word);
}

/* `COMMAND PID/TID [CPU] MODE`, from the right. */
static void parse_task(Slice task, PerfHeader *header)
{
    task = slice_trim(task);
    Slice rest = task, word = slice_chop_word(&rest);
    if (is_mode(word) && !slice_is_empty(rest))
        word = slice_chop_word(&rest);
    if (is_cpu(word)) {
        task = rest;
        word = slice_chop_word(&rest);
    }
    /* Where the fields were picked by hand, a narrow number is more likely the command's. */
    bool is_narrow = !slice_is_empty(rest) && word.end - rest.end <= TID_COLUMNS;
    bool may_be_ids = header->has_time || !is_narrow || slice_find(word, "/");
    header->command = may_be_ids && parse_ids(word, header) ? rest : task;
}

/* The same, followed by a period or not, with no time between them. */
static void parse_task_and_period(Slice text, PerfHeader *header)
{
    Slice task = slice_trim_end(text), word = slice_chop_word(&task);
    header->has_period =
        word.end - task.end >= PERIOD_COLUMNS && slice_to_integer(word, &header->period);
    parse_task(header->has_period ? task : text, header);
}

/* What follows the event: a tracepoint's fields or a data address may come before the frame. */
static Slice find_frame(Slice details)
{
    Slice frame = {details.end, details.end}, rest = details;
    while (!slice_is_empty(rest)) {
        const char *start = rest.at;
        Slice word = slice_eat_word(&rest);
        uint64_t address;
        if (is_padded_address(start, word) ||
            (start == details.at && slice_ends_with(details, ")") && slice_to_hex(word, &address)))
            frame.at = word.at;
    }
    return frame;
}

static bool is_event(Slice word)
{
    return slice_ends_with(word, ":") || slice_starts_with(word, "PERF_RECORD_");
}

static void parse_from_event(Slice rest, PerfHeader *header)
{
    Slice details = rest, word = slice_eat_word(&details);
    if (is_event(word)) {
        slice_chop(&word, ":");
        header->event = word;
        rest = details;
    }
    header->frame = find_frame(rest);
}

static void parse_after_time(Slice rest, PerfHeader *header)
{
    Slice after = rest, word = slice_eat_word(&after);
    header->has_period =
        !is_padded_address(rest.at, word) && slice_to_integer(word, &header->period);
    parse_from_event(header->has_period ? after : rest, header);
}

PerfHeader perf_line_header(Slice line)
{
    Slice none = {line.end, line.end};
    PerfHeader header = {.command = none, .event = none, .frame = none};
    const char *task_end = NULL;
    bool is_sure = false; /* of that; a command may have a colon too, as in `tmux: server` */
    Slice rest = line;
    for (int i = 0; i < WORD_LIMIT && !slice_is_empty(rest); i++) {
        const char *start = rest.at;
        Slice word = slice_eat_word(&rest);
        if (parse_time(word, &header.time_ns)) {
            header.has_time = true;
            parse_task((Slice){line.at, start}, &header);
            parse_after_time(rest, &header);
            return header;
        }
        if (is_padded_address(start, word)) {
            task_end = task_end ? task_end : start;
            break;
        }
        if (!is_sure && is_event(word)) {
            task_end = start;
            is_sure = start > line.at && (g_ascii_isdigit(start[-1]) || start[-1] == ']');
        }
    }
    task_end = task_end ? task_end : line.end;
    parse_task_and_period((Slice){line.at, task_end}, &header);
    parse_from_event((Slice){task_end, line.end}, &header);
    return header;
}

static void chop_offset(Slice *text)
{
    const char *plus = slice_find_last(*text, '+');
    uint64_t offset;
    if (plus && slice_to_address((Slice){plus + 1, text->end}, &offset))
        text->end = plus;
}

/* The parenthesis that opens the file's name, or NULL. C++ names have parentheses of their own. */
static const char *find_file(Slice text)
{
    for (const char *at = text.at; (at = memchr(at, '(', (size_t)(text.end - at))); at++) {
        if (at > text.at && at[-1] == ' ' && at + 1 < text.end && (at[1] == '/' || at[1] == '['))
            return at;
    }
    const char *last = slice_find_last(text, '(');
    bool is_apart = last && last > text.at && last[-1] == ' ';
    return is_apart && slice_find((Slice){last, text.end}, ")") == text.end - 1 ? last : NULL;
}

bool perf_line_frame(Slice line, PerfFrame *frame)
{
    *frame = (PerfFrame){.file = {line.end, line.end}};
    if (!slice_to_hex(slice_eat_word(&line), &frame->address))
        return false;
    frame->is_inlined = slice_chop(&line, " (inlined)");
    const char *open = find_file(line);
    if (open) {
        const char *close = slice_find_last((Slice){open, line.end}, ')');
        frame->file = (Slice){open + 1, close ? close : line.end};
        chop_offset(&frame->file);
        slice_chop(&frame->file, " (deleted)");
        line.end = open;
    }
    frame->symbol = slice_trim(line);
    chop_offset(&frame->symbol);
    return true;
}

bool perf_line_source(Slice line, PerfSource *source)
{
    Slice text = slice_trim_start(line);
    if (text.at - line.at != 2)
        return false;
    *source = (PerfSource){.is_inlined = slice_chop(&text, " (inlined)")};
    const char *discriminator = slice_find(text, " (discriminator ");
    text.end = discriminator ? discriminator : text.end;

    const char *colon = slice_find_last(text, ':');
    int64_t number;
    if (!colon || !slice_to_integer((Slice){colon + 1, text.end}, &number))
        return !slice_find(text, " "); /* `FILE[ADDRESS]`, for want of a line */
    if (!slice_starts_with(text, "??")) {
        source->file = (Slice){text.at, colon};
        source->line = (int32_t)CLAMP(number, 0, INT32_MAX);
    }
    return true;
}
