/* Every format that is read besides profile.proto: those of gperftools and jemalloc, Go's text
 * profiles, folded stacks and the output of `perf script`. */
#pragma once

#include "model/profile.h"

typedef struct {
    /* Go's text profiles name their addresses in comments. -symbolize=none leaves those out. */
    bool ignores_comment_names;
} ImportTextOptions;

/* Recognises the format by content, and reads it. `data` need not end in a zero byte, and is not
 * needed afterwards. Any thread may call it.
 *
 * Returns NULL and leaves `error` unset if the data is in none of these formats, which is quickly
 * found, and true of any profile.proto. Returns NULL and sets `error`, with the place and the
 * cause but not the file's name, if it is in one of them but malformed. */
Profile *import_text(const uint8_t *data, size_t size, ImportTextOptions options, GError **error);
