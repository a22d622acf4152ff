/* The files of web/, which are built into the program. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* its path under web/ */
    const char *text; /* ends in a NUL, which the size leaves out */
    size_t size;
} Asset;

/* Ends in one without a name. */
extern const Asset ASSETS[];

/* NULL if there is none. */
const Asset *assets_find(const char *name);
