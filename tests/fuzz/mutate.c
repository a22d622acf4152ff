/* The changes that libFuzzer's own seldom make: extreme numbers, and whole lines and parts. */
#include "fuzz.h"

#include <inttypes.h>

enum {
    REPEAT_COUNT = 130, /* times a trace's largest value is more than 63 bits hold */
    REPEATED_BYTES = 28,
    REPEATED_ONE_IN = 16,
};

static size_t below(size_t limit, unsigned short random[3])
{
    return limit ? (size_t)nrand48(random) % limit : 0;
}

/* Small, or next to a power of two, where limits and overflows are. */
static uint64_t edge_number(unsigned short random[3])
{
    static const uint8_t FAVOURITE_BITS[] = {31, 32, 47, 48, 53, 56, 60, 61, 62, 63, 63};
    size_t choice = below(4, random);
    if (choice == 0)
        return below(10, random) - 1;
    size_t bits =
        choice == 1 ? below(64, random) : FAVOURITE_BITS[below(sizeof FAVOURITE_BITS, random)];
    return (UINT64_C(1) << bits) - below(3, random);
}

static void replace(GString *input, size_t start, size_t end, const void *bytes, size_t size)
{
    g_string_erase(input, (gssize)start, (gssize)(end - start));
    g_string_insert_len(input, (gssize)start, bytes, (gssize)size);
}

/* Removes [start, end), copies it to `place`, or both. */
static void rearrange(GString *input, size_t start, size_t end, size_t place,
                      unsigned short random[3])
{
    size_t way = below(4, random), size = end - start;
    if (way > 0)
        g_string_insert_len(input, (gssize)place, input->str + start, (gssize)size);
    if (way < 2)
        g_string_erase(input, (gssize)(way && place <= start ? end : start), (gssize)size);
}

static void mutate_binary(GString *input, unsigned short random[3])
{
    size_t at = below(input->len, random), end = at;
    uint64_t number = edge_number(random);
    uint8_t varint[VARINT_MAX_BYTES];
    switch (below(6, random)) {
    case 0:
        replace(input, at, MIN(at + 1, input->len), &(char){(char)nrand48(random)}, 1);
        break;
    case 1:
        end += 1 + below(16, random);
        rearrange(input, at, MIN(end, input->len), below(input->len, random), random);
        break;
    case 2:
    case 3: {
        size_t width = (size_t)8 >> below(3, random);
        g_string_overwrite_len(input, at / width * width, (char *)&number, (gssize)width);
        break;
    }
    default:
        while (at && input->str[at - 1] & 0x80)
            at--;
        while (end < input->len && input->str[end++] & 0x80)
            continue;
        replace(input, at, end, varint, (size_t)(varint_put(varint, number) - varint));
    }
}

static size_t line_start(const GString *input, size_t at)
{
    while (at && input->str[at - 1] != '\n')
        at--;
    return at;
}

static void mutate_text(GString *input, unsigned short random[3])
{
    static const char MARKS[] = "\n\r\t ;:-.,()[]<>\\\"#@$/=+*0e";
    size_t at = below(input->len, random), choice = below(5, random);
    if (choice == 0) {
        size_t end = MIN(at + strcspn(input->str + at, "\n") + 1, input->len);
        size_t place = line_start(input, below(input->len, random));
        rearrange(input, line_start(input, at), end, place, random);
    } else if (choice == 1) {
        size_t end = at + below(3, random);
        replace(input, at, MIN(end, input->len), &MARKS[below(sizeof MARKS, random)], 1);
    } else {
        at += strcspn(input->str + at, "123456789");
        uint64_t number = edge_number(random);
        g_autofree char *text = below(3, random) ? g_strdup_printf("%" PRId64, (int64_t)number)
                                                 : g_strdup_printf("%" PRIx64, number);
        replace(input, at, at + strspn(input->str + at, "0123456789abcdef"), text, strlen(text));
    }
}

/* Gives the part's bounds, and changes nothing if the input has none. */
static void pick_part(const GString *input, Part *part, size_t bounds[2], unsigned short random[3])
{
    Cursor rest = cursor_over(input->str, input->len);
    Part next;
    for (size_t count = 1, start = 0; part_next(&rest, &next); count++) {
        size_t end = input->len - cursor_left(&rest);
        if (below(count, random) == 0) {
            *part = next;
            bounds[0] = start;
            bounds[1] = end;
        }
        start = end;
    }
}

static void mutate_parts(GString *input, unsigned short random[3])
{
    Part part = {1, cursor_over("", 0)}, other;
    size_t bounds[2] = {0}, other_bounds[2] = {0};
    pick_part(input, &part, bounds, random);
    if (below(4, random) == 0) {
        pick_part(input, &other, other_bounds, random);
        rearrange(input, bounds[0], bounds[1], other_bounds[0], random);
        return;
    }
    g_autoptr(GString) bytes =
        g_string_new_len((const char *)part.bytes.at, (gssize)cursor_left(&part.bytes));
    mutate_binary(bytes, random);
    uint8_t head[2 * VARINT_MAX_BYTES];
    const uint8_t *head_end = varint_put(varint_put(head, part.kind), bytes->len);
    g_string_prepend_len(bytes, (char *)head, head_end - head);
    replace(input, bounds[0], bounds[1], bytes->str, bytes->len);
    /* Values that each pass their check can overflow a sum. */
    bool repeats = bytes->len < REPEATED_BYTES && below(REPEATED_ONE_IN, random) == 0;
    for (size_t i = 0; repeats && i < REPEAT_COUNT; i++)
        g_string_insert_len(input, (gssize)bounds[0], bytes->str, (gssize)bytes->len);
}

void fuzz_mutate(GString *input, Shape shape, unsigned short random[3])
{
    if (shape == SHAPE_PARTS)
        mutate_parts(input, random);
    else if (shape == SHAPE_TEXT)
        mutate_text(input, random);
    else
        mutate_binary(input, random);
}
