/* Stacks for the search for frames. scenes.c is built by each compiler, in several ways. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Stands for a blocking call, made by the function whose frame is to be found. */
typedef void Block(void *buffer);

typedef struct {
    const char *name; /* NULL after the last of `scenes` */
    void (*play)(Block *block, size_t array_bytes);
    bool may_be_cut; /* optimised code leaves nothing to tell it from another stack */
} Scene;
