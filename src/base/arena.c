#include "base/arena.h"

enum {
    BLOCK_BYTES = 64 * 1024
};

struct ArenaBlock {
    ArenaBlock *previous;
    char bytes[];
};

static char *add_block(Arena *arena, size_t size_bytes)
{
    ArenaBlock *block = g_malloc0(sizeof *block + size_bytes);
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->size_bytes += size_bytes;
    return block->bytes;
}

void *arena_alloc(Arena *arena, size_t size_bytes)
{
    size_bytes = (MAX(size_bytes, 1) + 7) & ~(size_t)7;
    if (size_bytes > arena->left_bytes) {
        if (size_bytes > BLOCK_BYTES / 4)
            return add_block(arena, size_bytes);
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->left_bytes = BLOCK_BYTES;
    }
    void *memory = arena->next;
    arena->next += size_bytes;
    arena->left_bytes -= size_bytes;
    return memory;
}

void arena_clear(Arena *arena)
{
    while (arena->blocks) {
        ArenaBlock *previous = arena->blocks->previous;
        g_free(arena->blocks);
        arena->blocks = previous;
    }
    *arena = (Arena){0};
}
