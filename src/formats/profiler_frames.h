/* The functions of profilers, allocators and locks that end the stacks in gperftools' formats and
 * their relatives. Reports cut them off, with all that they call, once they have names. */
#pragma once

#include "model/profile.h"

typedef enum {
    PROFILER_FRAMES_SIGNAL,
    PROFILER_FRAMES_HEAP,
    PROFILER_FRAMES_JEMALLOC,
    PROFILER_FRAMES_LOCK,
} ProfilerFrames;

/* Sets the profile's drop_frames and keep_frames. */
void profiler_frames_mark(Profile *profile, ProfilerFrames kind);
