/* The lines of a source file. A byte order mark and the kind of line end make no difference. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    SOURCE_MAX_MIB = 64,
    SOURCE_MD5_BYTES = 16,
};

typedef struct SourceText SourceText;

/* Fails unless this is a regular file of at most SOURCE_MAX_MIB. Never opens a FIFO or a device. */
SourceText *source_text_read(const char *path, GError **error);

/* The same, for a file that `handle` leads to, and that errors call `path`. */
SourceText *source_text_read_as(const char *handle, const char *path, GError **error);

void source_text_free(SourceText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceText, source_text_free)

uint32_t source_text_line_count(const SourceText *text);

/* Counts from 1. NULL if there is no such line. */
const char *source_text_line(const SourceText *text, uint32_t number);

/* In nanoseconds since 1970. */
int64_t source_text_modified_ns(const SourceText *text);

/* True if the file has this sum as it is, or would with other line ends or another mark. */
bool source_text_has_md5(SourceText *text, const uint8_t *md5);

/* False if the line should hold the name of `function`, being where that was declared, and does
 * not. A name that the compiler or a macro made up is not expected there. */
bool source_text_may_declare(const SourceText *text, uint32_t number, const char *function);
