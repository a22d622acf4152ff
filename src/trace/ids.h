/* How one record of a trace refers to another. */
#pragma once

#include <stdint.h>

/* These three count from 1 in order of definition, and restart in each segment. 0 means none. */
typedef struct {
    uint32_t index;
} StringId;
typedef struct {
    uint32_t index;
} FrameId;
typedef struct {
    uint32_t index;
} StackId;

/* These three hold for the whole recording, and each segment that uses one declares it again.
 * Unlike the kernel's ids they are never reused. 0 means none. */
typedef struct {
    uint32_t number;
} ModuleKey;
typedef struct {
    uint32_t number;
} ProcessKey;
typedef struct {
    uint32_t number;
} ThreadKey;
