/* Compact rules by address, and the scratch memory of a walk. All zeroes is an empty cache. */
#pragma once

typedef struct {
    _Alignas(16) unsigned char storage[136 * 1024];
} UnwindCache;
