#include "trace/chunk.h"

#include "base/error.h"

#include <unistd.h>
#include <xxhash.h>

enum {
    COMPRESSION_LEVEL = 1
};

static uint32_t header_checksum(const ChunkHeader *header)
{
    return XXH32(header, offsetof(ChunkHeader, header_checksum), 0);
}

void chunk_pack(ZSTD_CCtx *zstd, const Bytes *records, uint32_t flags, Bytes *chunk)
{
    g_assert(records->count <= CHUNK_MAX_BYTES);
    size_t bound = ZSTD_compressBound(records->count);
    chunk->count = 0;
    vec_reserve(chunk, sizeof(ChunkHeader) + bound);

    uint8_t *stored = chunk->items + sizeof(ChunkHeader);
    size_t size =
        ZSTD_compressCCtx(zstd, stored, bound, records->items, records->count, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        g_error("zstd: %s", ZSTD_getErrorName(size)); /* only for want of memory */

    ChunkHeader header = {
        .stored_bytes = (uint32_t)size,
        .plain_bytes = (uint32_t)records->count,
        .flags = flags,
        .stored_checksum = XXH32(stored, size, 0),
    };
    header.header_checksum = header_checksum(&header);
    memcpy(chunk->items, &header, sizeof header);
    chunk->count = sizeof header + size;
}

bool chunk_check_header(const ChunkHeader *header, GError **error)
{
    if (header->header_checksum != header_checksum(header))
        return error_set(error, "its header fails its checksum");
    if (header->plain_bytes > CHUNK_MAX_BYTES || header->stored_bytes > CHUNK_MAX_BYTES)
        return error_set(error, "it is larger than the limit of %d MiB", CHUNK_MAX_BYTES >> 20);
    return true;
}

bool chunk_read_header(int fd, uint64_t offset, uint64_t file_bytes, ChunkHeader *header)
{
    return pread(fd, header, sizeof *header, (off_t)offset) == sizeof *header &&
           chunk_check_header(header, NULL) &&
           offset + sizeof *header + header->stored_bytes <= file_bytes;
}

bool chunk_unpack(ZSTD_DCtx *zstd, const ChunkHeader *header, const uint8_t *stored, Bytes *records,
                  GError **error)
{
    if (header->stored_checksum != XXH32(stored, header->stored_bytes, 0))
        return error_set(error, "its contents fail their checksum");

    records->count = 0;
    vec_reserve(records, header->plain_bytes + 1);
    size_t size = ZSTD_decompressDCtx(zstd, records->items, header->plain_bytes, stored,
                                      header->stored_bytes);
    if (size != header->plain_bytes)
        return error_set(error, "it does not decompress to its stated size");
    records->count = size;
    return true;
}
