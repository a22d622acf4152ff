/* libdeflate is over twice as fast as zlib, but must be given room for the whole result, and cannot
 * say what is wrong with a file. So zlib first measures any file that is out of the ordinary. */
#include "formats/gzip.h"

#include "base/error.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    TRUSTED_BYTES = 16 << 20,
    TRUSTED_RATIO = 12,
    SCRATCH_BYTES = 256 << 10,
    ZLIB_GZIP_ONLY = 16,
    /* On profiles, level 6 takes three times as long to save a twentieth. */
    COMPRESSION_LEVEL = 2,
};

bool gzip_has_magic(Cursor bytes)
{
    return cursor_left(&bytes) >= 2 && bytes.at[0] == 0x1f && bytes.at[1] == 0x8b;
}

/* Tapes and some stores pad a file with zeroes. */
static bool is_padding(Cursor rest)
{
    while (rest.at < rest.end && !*rest.at)
        rest.at++;
    return rest.at == rest.end;
}

/* NULL if the file is damaged, or has more than `room` bytes in it. */
static GBytes *expand_into(Cursor file, size_t room)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        g_error("libdeflate: out of memory");
    uint8_t *content = g_malloc(room + 1);
    size_t size = 0, taken, made;
    while (gzip_has_magic(file) &&
           libdeflate_gzip_decompress_ex(decompressor, file.at, cursor_left(&file), content + size,
                                         room - size, &taken, &made) == LIBDEFLATE_SUCCESS) {
        cursor_take(&file, taken);
        size += made;
    }
    libdeflate_free_decompressor(decompressor);
    if (is_padding(file))
        return g_bytes_new_take(content, size);
    g_free(content);
    return NULL;
}

static bool measure_with(z_stream *stream, Cursor file, size_t limit_bytes, size_t *size,
                         GError **error)
{
    g_autofree uint8_t *scratch = g_malloc(SCRATCH_BYTES);
    for (*size = 0;;) {
        stream->next_out = scratch;
        stream->avail_out = SCRATCH_BYTES;
        int status = inflate(stream, Z_NO_FLUSH);
        *size += SCRATCH_BYTES - stream->avail_out;
        size_t offset = (size_t)(stream->next_in - file.at);
        if (*size > limit_bytes)
            return error_set(error, "it decompresses to more than the limit of %zu MiB",
                             limit_bytes >> 20);
        if (*size > GZIP_ALLOWANCE_BYTES + GZIP_RATIO_LIMIT * offset)
            return error_set(error,
                             "refused as a decompression bomb: its first %zu bytes expand beyond "
                             "the limit of %zu MiB plus %d times their size; if it is a real "
                             "profile, decompress it first",
                             offset, GZIP_ALLOWANCE_BYTES >> 20, GZIP_RATIO_LIMIT);
        if (status == Z_BUF_ERROR)
            return error_set(error, "the gzip data is truncated: it ends early, at byte %zu",
                             offset);
        if (status != Z_OK && status != Z_STREAM_END)
            return error_set(error, "the gzip data is damaged before byte %zu: %s", offset,
                             stream->msg ? stream->msg : zError(status));
        if (status == Z_OK)
            continue;

        Cursor rest = cursor_over(stream->next_in, stream->avail_in);
        if (is_padding(rest))
            return true;
        if (!gzip_has_magic(rest))
            return error_set(error, "the gzip data is followed by something else at byte %zu",
                             offset);
        inflateReset(stream);
    }
}

static bool measure(Cursor file, size_t limit_bytes, size_t *size, GError **error)
{
    g_assert(cursor_left(&file) <= UINT_MAX);
    z_stream stream = {.next_in = file.at, .avail_in = (uInt)cursor_left(&file)};
    if (inflateInit2(&stream, MAX_WBITS + ZLIB_GZIP_ONLY) != Z_OK)
        g_error("zlib: out of memory");
    bool is_sound = measure_with(&stream, file, limit_bytes, size, error);
    inflateEnd(&stream);
    return is_sound;
}

GBytes *gzip_expand(Cursor file, size_t limit_bytes, GError **error)
{
    /* A member ends in its size, and most files have one member. */
    size_t file_bytes = cursor_left(&file);
    Cursor trailer = {file.end - MIN(file_bytes, sizeof(uint32_t)), file.end, false};
    size_t size = GUINT32_FROM_LE(cursor_u32(&trailer));
    bool is_ordinary = size <= MIN(limit_bytes, TRUSTED_BYTES + TRUSTED_RATIO * file_bytes);
    GBytes *content = is_ordinary ? expand_into(file, size) : NULL;
    if (content || !measure(file, limit_bytes, &size, error))
        return content;
    content = expand_into(file, size);
    if (!content)
        error_set(error, "the gzip data is damaged");
    return content;
}

void gzip_write(const void *bytes, size_t size, FILE *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        g_error("libdeflate: out of memory");
    size_t bound = libdeflate_gzip_compress_bound(compressor, size);
    g_autofree void *gzipped = g_malloc(bound);
    fwrite(gzipped, 1, libdeflate_gzip_compress(compressor, bytes, size, gzipped, bound), out);
    libdeflate_free_compressor(compressor);
}
