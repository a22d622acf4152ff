#include "formats/import.h"

#include "base/error.h"
#include "base/progress.h"
#include "formats/gzip.h"
#include "formats/pprof.h"
#include "formats/pprof_fields.h"
#include "formats/wire.h"
#include "trace/chunk.h"
#include "trace/reader.h"

#include <sys/stat.h>
#include <unistd.h>

#define PERF_MAGIC "PERFILE2"

enum {
    PIECE_BYTES = 256 << 10,
    /* A model may take this much memory, and so many times the size of its file. */
    MODEL_ALLOWANCE_BYTES = 256 << 20,
    MODEL_RATIO_LIMIT = 500,
    SNIFFED_BYTES = 256,
};

void import_clear(Import *import)
{
    g_clear_pointer(&import->profile, profile_free);
    g_clear_pointer(&import->recording, recording_free);
}

static Cursor cursor_over_bytes(GBytes *bytes)
{
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    return cursor_over(data ? data : "", size);
}

static bool starts_with(Cursor bytes, const char *magic)
{
    return cursor_left(&bytes) >= strlen(magic) && memcmp(bytes.at, magic, strlen(magic)) == 0;
}

/* It may be cut short even within its magic. */
static bool is_trace(Cursor head)
{
    size_t size = MIN(cursor_left(&head), strlen(TRACE_MAGIC));
    return size && memcmp(head.at, TRACE_MAGIC, size) == 0;
}

/* The trace is `head`, and then what `fd` gives, unless that is -1. */
static bool read_trace(Cursor head, int fd, Import *import, GError **error)
{
    g_autoptr(Recording) recording = recording_new();
    g_autoptr(TraceReader) reader = trace_reader_new(recording_add, recording);
    g_auto(Arena) scratch = {0};
    uint8_t *buffer = arena_alloc(&scratch, PIECE_BYTES);
    for (Cursor rest = head; cursor_left(&rest);) {
        Cursor piece = cursor_take(&rest, MIN(cursor_left(&rest), PIECE_BYTES));
        if (!trace_reader_feed(reader, piece.at, cursor_left(&piece), error))
            return false;
        if (fd < 0 || cursor_left(&rest))
            continue;
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer, PIECE_BYTES));
        if (count < 0)
            return error_set_errno(error, "cannot read");
        rest = cursor_over(buffer, (size_t)count);
        progress_advance((uint64_t)count);
    }
    recording->extent = trace_reader_extent(reader);
    import->recording = g_steal_pointer(&recording);
    return true;
}

/* profile.proto has no magic. It begins with one of its fields, and soon has a control character.
 */
static bool may_be_pprof(Cursor bytes)
{
    bool is_binary = false;
    for (size_t i = 0; i < MIN(cursor_left(&bytes), SNIFFED_BYTES); i++)
        is_binary |= bytes.at[i] < ' ' && !g_ascii_isspace(bytes.at[i]) && bytes.at[i] != '\033';
    WireField first;
    return is_binary && wire_read_field(&bytes, &first) != WIRE_INVALID && first.number &&
           first.number < PPROF_FIELD_END &&
           (first.type == WIRE_BYTES || first.type == WIRE_VARINT);
}

static const char *describe_unknown(Cursor bytes)
{
    if (!cursor_left(&bytes))
        return "it is empty";
    if (starts_with(bytes, PERF_MAGIC))
        return "it is perf's own file; give the output of `perf script` instead";
    if (starts_with(bytes, "\177ELF"))
        return "it is a program; name its profile after it";
    return "it is in none of the formats that can be read (profile.proto, gperftools, jemalloc, "
           "Go's text profiles, folded stacks, `perf script`)";
}

static bool read_content(Cursor content, size_t file_bytes, ImportTextOptions options,
                         Import *import, GError **error)
{
    if (is_trace(content))
        return read_trace(content, -1, import, error);

    GError *flaw = NULL;
    import->profile = import_text(content.at, cursor_left(&content), options, &flaw);
    if (flaw) {
        g_propagate_error(error, flaw);
        return false;
    }
    Profile *profile = import->profile;
    if (profile) {
        if (profile->chosen != profile_default_type(profile))
            profile->default_type = profile->types.items[profile->chosen].name;
        return true;
    }
    if (starts_with(content, PERF_MAGIC) || !may_be_pprof(content))
        return error_set(error, "not a Sonde trace or a profile: %s", describe_unknown(content));
    import->profile =
        pprof_read(content, MODEL_ALLOWANCE_BYTES + MODEL_RATIO_LIMIT * file_bytes, error);
    return import->profile;
}

/* A binary that the user names needs a mapping to stand for it. */
static void ensure_mapping(Profile *profile)
{
    if (profile->mappings.count)
        return;
    MappingId program = profile_add_mapping(profile, (Mapping){0});
    vec_each (location, &profile->locations)
        location->mapping = program;
}

static bool refuse_size(GError **error)
{
    return error_set(error, "it is larger than the limit of %zu MiB for a profile",
                     IMPORT_LIMIT_BYTES >> 20);
}

bool import_bytes(GBytes *bytes, ImportTextOptions options, Import *import, GError **error)
{
    g_autoptr(GBytes) content = bytes;
    size_t file_bytes = g_bytes_get_size(content);
    if (file_bytes > IMPORT_LIMIT_BYTES)
        return refuse_size(error);

    /* A server may compress a file that is compressed already. */
    int layers = 0;
    for (; layers < 2 && gzip_has_magic(cursor_over_bytes(content)); layers++) {
        size_t limit =
            MIN(IMPORT_LIMIT_BYTES, GZIP_ALLOWANCE_BYTES + GZIP_RATIO_LIMIT * file_bytes);
        GBytes *expanded = gzip_expand(cursor_over_bytes(content), limit, error);
        g_bytes_unref(content);
        content = expanded;
        if (!content)
            return false;
    }
    progress_advance(layers ? file_bytes / 2 : 0);
    bool is_read = read_content(cursor_over_bytes(content), file_bytes, options, import, error);
    progress_advance(layers ? file_bytes / 2 : file_bytes);
    if (import->profile)
        ensure_mapping(import->profile);
    if (!is_read && layers)
        g_prefix_error(error, "after decompression: ");
    return is_read;
}

typedef VEC(uint8_t) Buffer;

static void buffer_clear(Buffer *buffer)
{
    vec_clear(buffer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_clear)

/* Reads until there are `enough` bytes or more, or the file ends. */
static bool fill(Buffer *buffer, int fd, size_t enough, GError **error)
{
    while (buffer->count < enough) {
        vec_reserve(buffer, PIECE_BYTES);
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer->items + buffer->count, PIECE_BYTES));
        if (count <= 0)
            return count == 0 || error_set_errno(error, "cannot read");
        buffer->count += (size_t)count;
    }
    return true;
}

bool import_fd(int fd, ImportTextOptions options, Import *import, GError **error)
{
    g_auto(Buffer) buffer = {0};
    if (!fill(&buffer, fd, strlen(TRACE_MAGIC), error))
        return false;
    Cursor head = cursor_over(buffer.items, buffer.count);
    if (is_trace(head))
        return read_trace(head, fd, import, error);

    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        if ((size_t)status.st_size > IMPORT_LIMIT_BYTES)
            return refuse_size(error);
        vec_reserve(&buffer, (size_t)status.st_size + PIECE_BYTES);
    }
    return fill(&buffer, fd, IMPORT_LIMIT_BYTES + 1, error) &&
           import_bytes(g_bytes_new_take(g_steal_pointer(&buffer.items), buffer.count), options,
                        import, error);
}
