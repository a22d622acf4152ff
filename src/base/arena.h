/* Memory that is handed out piece by piece and freed all at once. All zeroes is an empty arena. */
#pragma once

#include <glib.h>

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *blocks;
    char *next;
    size_t left_bytes;
    size_t size_bytes; /* of all blocks */
} Arena;

/* Zeroed and aligned to 8 bytes. It never moves. */
__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t size_bytes);

#define arena_new(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))

void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)
