/* The identity that the linker gives an ELF file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BUILD_ID_MAX_BYTES = 32,
    BUILD_ID_TEXT_BYTES = 2 * BUILD_ID_MAX_BYTES + 1,
};

typedef struct {
    uint8_t size; /* 0: the file has none */
    uint8_t bytes[BUILD_ID_MAX_BYTES];
} BuildId;

/* Keeps the first BUILD_ID_MAX_BYTES of a longer id. */
BuildId build_id_from_bytes(const void *bytes, size_t size);

bool build_id_equal(const BuildId *a, const BuildId *b);

/* Writes lower-case hexadecimal, and returns `text`. */
char *build_id_format(const BuildId *id, char text[BUILD_ID_TEXT_BYTES]);
