/* A box of a flame graph, named so that it can be found in another: by the frames that lead to it.
 *
 * Steps are joined by `;`. A step is a name, with a backslash before each `;` or backslash in it.
 * As paths go into URLs, the first step may instead be `\COUNT:DIGEST`, which stands for so many
 * frames. Its digest, in hexadecimal, starts as 0, and each frame multiplies it by 16777619 and
 * adds its name's. web/flame/path.js writes such paths. */
#pragma once

#include "model/call_tree.h"
#include "model/flame_names.h"

typedef struct {
    uint32_t digested_count;
    uint32_t digest;
    VEC(uint32_t) keys; /* of the named steps; UINT32_MAX for a name that the profile lacks */
} FlamePath;

FlamePath flame_path_parse(const char *text, const FlameNames *names);
void flame_path_clear(FlamePath *path);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FlamePath, flame_path_clear)

static inline size_t flame_path_length(const FlamePath *path)
{
    return path->digested_count + path->keys.count;
}

/* How many of a sample's next frames are on the path. */
size_t flame_path_follow(const FlamePath *path, const FlameNames *names, const CallTreeWalk *walk,
                         CallTreeSample sample);
