#include "formats/address_row.h"

typedef struct {
    uint64_t address; /* within the call already */
    Slice function;   /* empty if Go did not know it, as in C code */
    Slice file;
    int64_t line;
} NamedFrame;

static bool parse_frame(Slice comment, NamedFrame *frame)
{
    *frame = (NamedFrame){0};
    if (!slice_to_address(slice_eat_word(&comment), &frame->address))
        return false;
    if (slice_is_empty(comment))
        return true;
    const char *offset = slice_find(comment, "+0x"), *colon = slice_find_last(comment, ':');
    if (!offset || !colon || colon < offset)
        return false;
    frame->function = slice_trim((Slice){comment.at, offset});
    frame->file = (Slice){offset, colon};
    slice_eat_word(&frame->file);
    frame->file = slice_trim(frame->file);
    return slice_to_integer((Slice){colon + 1, comment.end}, &frame->line);
}

static bool push_frame(const NamedFrame *frame, StackBuilder *builder, GError **error)
{
    if (slice_is_empty(frame->function))
        return builder_push_address(builder, frame->address, error);
    TextId name = builder_text(builder, frame->function);
    Line line = {builder_function(builder, name, builder_text(builder, frame->file)),
                 .number = (int32_t)CLAMP(frame->line, 0, INT32_MAX)};
    return builder_push(builder, builder_location(builder, frame->address, MAPPING_NONE, &line, 1),
                        error);
}

/* `text` is just after a backslash, and not empty. */
static void eat_escape(Slice *text, GString *out)
{
    static const char LETTERS[] = "abfnrtv", MEANINGS[] = "\a\b\f\n\r\t\v";
    char letter = *text->at++;
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    uint64_t code;
    if (digits && digits <= slice_size(*text) &&
        slice_to_hex((Slice){text->at, text->at + digits}, &code) && code) {
        text->at += digits;
        if (letter == 'x')
            g_string_append_c(out, (char)code);
        else
            g_string_append_unichar(out, (gunichar)code);
        return;
    }
    const char *known = strchr(LETTERS, letter);
    g_string_append_c(out, (char)(known ? MEANINGS[known - LETTERS] : letter));
}

/* A string as Go's %q writes it. */
static bool eat_quoted(Slice *text, StackBuilder *builder, TextId *id)
{
    if (!slice_eat(text, "\""))
        return false;
    g_autoptr(GString) plain = g_string_new(NULL);
    while (!slice_is_empty(*text) && *text->at != '"') {
        char c = *text->at++;
        if (c == '\\' && !slice_is_empty(*text))
            eat_escape(text, plain);
        else
            g_string_append_c(plain, c);
    }
    *id = profile_add_text(builder->profile, plain->str);
    return slice_eat(text, "\"");
}

static void read_labels(Slice text, StackBuilder *builder)
{
    Label label = {0};
    while (eat_quoted(&text, builder, &label.key) && slice_eat(&text, ":") &&
           eat_quoted(&text, builder, &label.text)) {
        if (label.text.index) /* without a text it would read as the number 0 */
            vec_push(&builder->labels, label);
        slice_eat(&text, ",");
    }
}

static bool read_comments(LineReader lines, ImportTextOptions options, StackBuilder *builder,
                          GError **error)
{
    while (lines_next_or_comment(&lines) && slice_eat(&lines.line, "#")) {
        NamedFrame frame;
        if (slice_eat(&lines.line, "labels: {"))
            read_labels(lines.line, builder);
        else if (!options.ignores_comment_names && parse_frame(lines.line, &frame) &&
                 !push_frame(&frame, builder, error))
            return false;
    }
    return true;
}

bool address_row_add(const LineReader *lines, Slice addresses, const int64_t *values,
                     ImportTextOptions options, StackBuilder *builder, GError **error)
{
    if (!read_comments(*lines, options, builder, error))
        return false;
    bool is_named = builder->stack.count > 0;
    for (Slice word; !slice_is_empty(word = slice_eat_word(&addresses)) && *word.at != '#';) {
        uint64_t address;
        if (!slice_to_address(word, &address))
            return lines_expected("an address", word, error);
        /* It is a return address, which may belong to the next line or function. */
        if (!is_named && !builder_push_address(builder, address - 1, error))
            return false;
    }
    return builder_add_sample(builder, values, error);
}

static bool eat_figure(Slice *text, HeapFigure *figure)
{
    return slice_eat_integer(text, &figure->count) && slice_eat(text, ":") &&
           slice_eat_integer(text, &figure->bytes);
}

bool address_row_eat_heap(Slice *text, HeapFigure *in_use, HeapFigure *allocated)
{
    return eat_figure(text, in_use) && slice_eat(text, "[") && eat_figure(text, allocated) &&
           slice_eat(text, "]");
}

double address_row_heap_weight(HeapFigure sampled, int64_t interval_bytes)
{
    if (!sampled.count || !sampled.bytes)
        return 0;
    if (interval_bytes <= 1)
        return 1;
    /* Not expm1: the last digit is to agree with other readers. */
    double size = (double)sampled.bytes / (double)sampled.count;
    return 1 / (1 - exp(-size / (double)interval_bytes));
}
