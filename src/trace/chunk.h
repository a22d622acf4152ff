/* The container: a file header, then compressed chunks that can each be checked alone. */
#pragma once

#include "trace/record.h"
#include "trace/varint.h"

#include <stdbool.h>
#include <zstd.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "headers are stored as they lie in memory");

#define TRACE_MAGIC "\x89SONDE\r\n"

typedef struct {
    char magic[8];
    uint16_t major;
    uint16_t minor;
} FileHeader;

#define FILE_HEADER ((FileHeader){TRACE_MAGIC, TRACE_VERSION_MAJOR, TRACE_VERSION_MINOR})

typedef struct {
    uint32_t stored_bytes; /* of the zstd frame that follows */
    uint32_t plain_bytes;  /* of the records in it */
    uint32_t flags;
    uint32_t stored_checksum;
    /* Of the fields above. It tells a damaged length from a file that was cut short. */
    uint32_t header_checksum;
} ChunkHeader;

_Static_assert(sizeof(FileHeader) == 12 && sizeof(ChunkHeader) == 20, "these are the file format");

enum {
    CHUNK_OPENS_SEGMENT = 1,
    CHUNK_IS_OF_SERIES = 2, /* its recording is written as several files */
    CHUNK_IS_EPILOGUE = 4,  /* it ends this file alone, and is no part of the recorder's stream */
    CHUNK_IS_CONTINUED = 8, /* on an epilogue: the segment is whole, and another file follows */
    CHUNK_MAX_BYTES = 64 << 20,
};

/* Replaces `chunk` with the header and compressed form of `records`. */
void chunk_pack(ZSTD_CCtx *zstd, const Bytes *records, uint32_t flags, Bytes *chunk);

bool chunk_check_header(const ChunkHeader *header, GError **error);

/* False unless a sound header is at this offset, and the whole chunk within the file's size. */
bool chunk_read_header(int fd, uint64_t offset, uint64_t file_bytes, ChunkHeader *header);

/* Replaces `records` with the contents of a chunk whose header has been checked. */
bool chunk_unpack(ZSTD_DCtx *zstd, const ChunkHeader *header, const uint8_t *stored, Bytes *records,
                  GError **error);
