/* Profiles written by hand, with what a script cannot give: inline chains, modules and files.
 *
 * A stack is written from the root, as "main;work+helper;leaf": `;` parts frames, and `+` leads to
 * an inlined function. A function may end in "@/source/file". A frame may start with "/module!",
 * and end in "#N" to be one more place in the same functions. A name in brackets is a label. */
#pragma once

#include "../base/testing.h"

#include "model/profile.h"

typedef struct {
    const char *stack;
    int64_t value;
} SketchSample;

/* `samples` ends in one without a stack. */
Profile *sketch_profile(const SketchSample *samples);

#define SKETCH(...) sketch_profile((const SketchSample[]){__VA_ARGS__, {0}})
