/* A piece of text in someone else's memory, and the steps by which parsers eat it from the left.
 * A step that returns false has eaten nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *at;
    const char *end;
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, text + strlen(text)};
}

static inline size_t slice_size(Slice text)
{
    return (size_t)(text.end - text.at);
}

static inline bool slice_is_empty(Slice text)
{
    return text.at == text.end;
}

static inline bool slice_starts_with(Slice text, const char *start)
{
    return slice_size(text) >= strlen(start) && memcmp(text.at, start, strlen(start)) == 0;
}

static inline bool slice_ends_with(Slice text, const char *end)
{
    return slice_size(text) >= strlen(end) && memcmp(text.end - strlen(end), end, strlen(end)) == 0;
}

static inline bool slice_is(Slice text, const char *other)
{
    return slice_size(text) == strlen(other) && slice_starts_with(text, other);
}

/* The first place where `part` is, or NULL. */
static inline const char *slice_find(Slice text, const char *part)
{
    return memmem(text.at, slice_size(text), part, strlen(part));
}

static inline const char *slice_find_last(Slice text, char c)
{
    return memrchr(text.at, c, slice_size(text));
}

static inline Slice slice_trim_start(Slice text)
{
    while (text.at < text.end && g_ascii_isspace(*text.at))
        text.at++;
    return text;
}

static inline Slice slice_trim_end(Slice text)
{
    while (text.at < text.end && g_ascii_isspace(text.end[-1]))
        text.end--;
    return text;
}

static inline Slice slice_trim(Slice text)
{
    return slice_trim_end(slice_trim_start(text));
}

/* Eats spaces and then `literal`. */
static inline bool slice_eat(Slice *text, const char *literal)
{
    Slice rest = slice_trim_start(*text);
    if (!slice_starts_with(rest, literal))
        return false;
    text->at = rest.at + strlen(literal);
    return true;
}

/* Takes `literal`, and the spaces before it, off the end. */
static inline bool slice_chop(Slice *text, const char *literal)
{
    if (!slice_ends_with(*text, literal))
        return false;
    *text = slice_trim_end((Slice){text->at, text->end - strlen(literal)});
    return true;
}

/* Eats spaces and the word after them, which is empty at the end of the text. */
static inline Slice slice_eat_word(Slice *text)
{
    *text = slice_trim_start(*text);
    const char *start = text->at;
    while (text->at < text->end && !g_ascii_isspace(*text->at))
        text->at++;
    return (Slice){start, text->at};
}

/* Takes the last word, and the spaces before it, off the end. */
static inline Slice slice_chop_word(Slice *text)
{
    Slice word = {text->end, text->end};
    while (word.at > text->at && !g_ascii_isspace(word.at[-1]))
        word.at--;
    *text = slice_trim_end((Slice){text->at, word.at});
    return word;
}

/* Eats spaces and a decimal number, which may be negative. One that is too large is none. */
static inline bool slice_eat_integer(Slice *text, int64_t *number)
{
    Slice rest = slice_trim_start(*text);
    bool is_negative = slice_starts_with(rest, "-");
    const char *digits = rest.at + is_negative, *at = digits;
    int64_t value = 0;
    for (; at < rest.end && g_ascii_isdigit(*at); at++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value))
            return false;
    }
    if (at == digits)
        return false;
    *number = is_negative ? -value : value;
    text->at = at;
    return true;
}

/* The same for hexadecimal digits, with no 0x. */
static inline bool slice_eat_hex(Slice *text, uint64_t *number)
{
    Slice rest = slice_trim_start(*text);
    const char *at = rest.at;
    uint64_t value = 0;
    for (; at < rest.end && g_ascii_isxdigit(*at); at++) {
        if (value >> 60)
            return false;
        value = value << 4 | (uint64_t)(*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10);
    }
    if (at == rest.at)
        return false;
    *number = value;
    text->at = at;
    return true;
}

/* Each tells whether the whole word is a number. */
static inline bool slice_to_integer(Slice word, int64_t *number)
{
    return slice_eat_integer(&word, number) && slice_is_empty(word);
}

static inline bool slice_to_hex(Slice word, uint64_t *number)
{
    return slice_eat_hex(&word, number) && slice_is_empty(word);
}

static inline bool slice_to_address(Slice word, uint64_t *address)
{
    return slice_eat(&word, "0x") && slice_to_hex(word, address);
}
