/* Reads whatever Sonde can read, gzipped or not, and tells the formats apart by content. */
#pragma once

#include "formats/import_text.h"

/* The most that a profile may hold, before and after decompression. A plain trace has no limit. */
#define IMPORT_LIMIT_BYTES ((size_t)2 << 30)

/* One of the two is set. */
typedef struct {
    Profile *profile;
    Recording *recording;
} Import;

void import_clear(Import *import);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

/* Takes over `bytes`, so as to free them early. Any thread may call these. They advance the
 * progress by the size of the file. */
bool import_bytes(GBytes *bytes, ImportTextOptions options, Import *import, GError **error);

/* Reads to the end of a file or pipe. A plain trace is never held whole. */
bool import_fd(int fd, ImportTextOptions options, Import *import, GError **error);
