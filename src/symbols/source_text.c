#include "symbols/source_text.h"

#include "base/error.h"
#include "base/units.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
    uint8_t bytes[SOURCE_MD5_BYTES];
} Md5;

struct SourceText {
    char *bytes;
    size_t size;
    char *lines; /* a copy in which each line ends in a NUL */
    VEC(uint32_t) starts;
    int64_t modified_ns;
    VEC(Md5) sums; /* of each way to save it; made on first use */
};

static void split_lines(SourceText *text)
{
    size_t at = g_str_has_prefix(text->bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    text->lines = g_memdup2(text->bytes, text->size + 1);
    while (at < text->size) {
        vec_push(&text->starts, (uint32_t)at);
        char *start = text->lines + at;
        char *end = memchr(start, '\n', text->size - at) ?: text->lines + text->size;
        *end = '\0';
        if (end > start && end[-1] == '\r')
            end[-1] = '\0';
        at = (size_t)(end - text->lines) + 1;
    }
}

static bool read_bytes(const char *handle, const char *path, SourceText *text, GError **error)
{
    struct stat status;
    if (stat(handle, &status) != 0)
        return error_set_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not a regular file", path);
    if (status.st_size > SOURCE_MAX_MIB << 20)
        return error_set(error, "%s is larger than %d MiB", path, SOURCE_MAX_MIB);
    FILE *file = fopen(handle, "re");
    if (!file)
        return error_set_errno(error, "cannot read %s", path);

    /* No more than the stated size, which is 0 for the endless files of /proc. */
    text->bytes = g_malloc0((size_t)status.st_size + 1);
    text->size = fread(text->bytes, 1, (size_t)status.st_size, file);
    bool is_read = !ferror(file) || error_set_errno(error, "cannot read %s", path);
    fclose(file);
    int64_t seconds = CLAMP(status.st_mtim.tv_sec, 0, INT64_MAX / NS_PER_SECOND - 1);
    text->modified_ns = seconds * NS_PER_SECOND + status.st_mtim.tv_nsec;
    return is_read;
}

SourceText *source_text_read(const char *path, GError **error)
{
    return source_text_read_as(path, path, error);
}

SourceText *source_text_read_as(const char *handle, const char *path, GError **error)
{
    SourceText *text = g_new0(SourceText, 1);
    if (!read_bytes(handle, path, text, error) || !text->bytes) {
        source_text_free(text);
        return NULL;
    }
    split_lines(text);
    return text;
}

void source_text_free(SourceText *text)
{
    if (!text)
        return;
    g_free(text->bytes);
    g_free(text->lines);
    vec_clear(&text->starts);
    vec_clear(&text->sums);
    g_free(text);
}

uint32_t source_text_line_count(const SourceText *text)
{
    return (uint32_t)text->starts.count;
}

const char *source_text_line(const SourceText *text, uint32_t number)
{
    return number && number <= text->starts.count ? text->lines + text->starts.items[number - 1]
                                                  : NULL;
}

int64_t source_text_modified_ns(const SourceText *text)
{
    return text->modified_ns;
}

static void add_sum(SourceText *text, const char *bytes, size_t size)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(checksum, (const guchar *)bytes, (gssize)size);
    Md5 sum;
    gsize length = sizeof sum.bytes;
    g_checksum_get_digest(checksum, sum.bytes, &length);
    vec_push(&text->sums, sum);
}

static void add_sums_with(SourceText *text, const char *line_end)
{
    g_autoptr(GString) saved = g_string_new(BYTE_ORDER_MARK);
    size_t mark_size = saved->len;
    vec_each (start, &text->starts) {
        g_string_append(saved, text->lines + *start);
        if (start != vec_last(&text->starts) || text->bytes[text->size - 1] == '\n')
            g_string_append(saved, line_end);
    }
    add_sum(text, saved->str, saved->len);
    add_sum(text, saved->str + mark_size, saved->len - mark_size);
}

bool source_text_has_md5(SourceText *text, const uint8_t *md5)
{
    if (!text->sums.count) {
        add_sum(text, text->bytes, text->size);
        add_sums_with(text, "\n");
        add_sums_with(text, "\r\n");
    }
    vec_each (sum, &text->sums) {
        if (memcmp(sum->bytes, md5, sizeof sum->bytes) == 0)
            return true;
    }
    return false;
}

/* The last name of `ns::Type<T>::name<U>(int)` or `pkg.(*Type).name[...]`, outside brackets. */
static char *own_name(const char *function)
{
    const char *name = function;
    int depth = 0;
    for (const char *at = function; *at; at++) {
        if (strchr("<([", *at))
            depth++;
        else if (strchr(">)]", *at))
            depth--;
        else if (depth == 0 && strchr(":.~", *at))
            name = at + 1;
    }
    name += strspn(name, "_"); /* which aliases add */
    return g_strndup(name, strspn(name, NAME_CHARACTERS));
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

bool source_text_may_declare(const SourceText *text, uint32_t number, const char *function)
{
    /* Closures, operators, initializers, clones and the hashes of Rust. */
    static const char MADE_UP[] =
        "operator|lambda|_GLOBAL_|__static_init|__cxx_|__invoke|_FUN$|omp_|[{$@ ]\\w*[}#]|-fm$|"
        "-range\\d|\\.(func|gowrap|deferwrap|init)[.\\d]*$|\\.(\\d+|cold)$|::h[0-9a-f]{16}$";
    static const char MACRO[] = "\\b[A-Z][A-Z0-9_]{2,} *(\\(|$)|\\w!|\\$|#\\[|^\\w+ *\\(.*\\);?$";
    /* gcc gives the line where a qualified name begins. */
    static const char UNFINISHED[] = "(::|<[^(>]*,)\\s*$";
    static const char COMMENT[] = "^\\s*(//|/\\*|\\* )";

    g_autofree char *name = own_name(function);
    const char *line = source_text_line(text, number);
    bool is_macro = line && matches(MACRO, line) && !matches(COMMENT, line);
    while (line && !strstr(line, name) && matches(UNFINISHED, line))
        line = source_text_line(text, ++number);
    return is_macro || (line && (strstr(line, name) || matches(MADE_UP, function)));
}
