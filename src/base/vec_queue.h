/* For a short VEC whose oldest items leave. */
#pragma once

#include "base/vec.h"

/* There must be at least `length` items, and at least one. */
#define vec_drop_first(vec, length) \
    ((vec)->count -= (length),      \
     (void)memmove((vec)->items, (vec)->items + (length), (vec)->count * sizeof *(vec)->items))
