/* A typed, growable flat array. All zeroes is an empty one. Growth moves the items. */
#pragma once

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define VEC(Type)        \
    struct {             \
        Type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Makes room for `extra` more items. */
#define vec_reserve(vec, extra)                                               \
    (G_LIKELY((vec)->capacity - (vec)->count >= (extra))                      \
         ? (void)0                                                            \
         : (void)((vec)->items = vec_grow((vec)->items, sizeof *(vec)->items, \
                                          (vec)->count + (extra), &(vec)->capacity)))

/* The item must not be read from the same array. */
#define vec_push(vec, ...) \
    (vec_reserve(vec, 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

#define vec_append(vec, source, length)                                                        \
    ((length) ? (vec_reserve(vec, length),                                                     \
                 memcpy((vec)->items + (vec)->count, source, (length) * sizeof *(vec)->items), \
                 (void)((vec)->count += (length)))                                             \
              : (void)0)

/* Appends zeroed items until there are at least `length`. */
#define vec_extend_to(vec, length)                                                        \
    ((length) > (vec)->count ? (vec_reserve(vec, (length) - (vec)->count),                \
                                memset((vec)->items + (vec)->count, 0,                    \
                                       ((length) - (vec)->count) * sizeof *(vec)->items), \
                                (void)((vec)->count = (length)))                          \
                             : (void)0)

#define vec_sort(vec, compare) \
    ((vec)->count ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* For a short array whose oldest items leave. It must have at least `length`, and at least one. */
#define vec_drop_first(vec, length) \
    ((vec)->count -= (length),      \
     (void)memmove((vec)->items, (vec)->items + (length), (vec)->count * sizeof *(vec)->items))

/* Frees the items, and leaves an empty array. */
#define vec_clear(vec) \
    (g_free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* Visits a pointer to each item. The body must not grow the array. */
#define vec_each(item, vec)                              \
    for (__typeof__(*(vec)->items) *item = (vec)->items; \
         item && item != (vec)->items + (vec)->count; item++)

/* Binary search: the number of leading items for which `is_before`, an expression in the pointer
 * `item`, holds. It must hold for none after them. */
#define vec_partition_point(vec, item, is_before)                     \
    ({                                                                \
        size_t low_ = 0;                                              \
        for (size_t high_ = (vec)->count; low_ < high_;) {            \
            size_t middle_ = low_ + (high_ - low_) / 2;               \
            __typeof__(*(vec)->items) *item = (vec)->items + middle_; \
            if (is_before)                                            \
                low_ = middle_ + 1;                                   \
            else                                                      \
                high_ = middle_;                                      \
        }                                                             \
        low_;                                                         \
    })

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t item_size, size_t needed,
                                                size_t *capacity);

/* From now on, in this process. Filling a large array is otherwise mostly page faults, but each may
 * hold 2 MiB more than it needs, also once it is freed: this is not for the recorder. */
void vec_use_huge_pages(void);
