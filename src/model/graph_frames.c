#include "model/graph_frames.h"

/* In a pair's outer frame: the location's innermost frames are left out. GRAPH_FRAME_ABSENT has it.
 */
#define LEAVES_GAP (GRAPH_FRAME_FOLLOWS_GAP << 1)

/* As a pair's inner frame: the location has more than two, and must be read from the node table. */
#define TOO_MANY (GRAPH_FRAME_ABSENT - 1)

/* Appends a location's frames. Takes and returns the gap bit for the next frame. */
static uint32_t read_location(const GraphFrames *frames, uint32_t location, uint32_t gap,
                              GraphStack *stack)
{
    Span run = frames->table->locations[location];
    for (uint32_t i = run.count; i--;) {
        uint32_t id = frames->table->frames.items[run.first + i].index;
        uint32_t number = frames->numbers ? frames->numbers[id] : id;
        if (number != GRAPH_FRAME_ABSENT)
            vec_push(stack, number << GRAPH_FRAME_SHIFT | gap |
                                (i + 1 < run.count ? GRAPH_FRAME_IS_INLINED : 0));
        gap = number == GRAPH_FRAME_ABSENT ? GRAPH_FRAME_FOLLOWS_GAP : 0;
    }
    return gap;
}

GraphFrames graph_frames_new(const NodeTable *table, const uint32_t *numbers)
{
    g_assert(table->nodes.count < TOO_MANY >> GRAPH_FRAME_SHIFT);
    size_t count = table->profile->locations.count;
    GraphFrames frames = {table, numbers, g_new(GraphFramePair, count)};
    GraphStack kept = {0};
    for (uint32_t i = 0; i < count; i++) {
        kept.count = 0;
        uint32_t gap = read_location(&frames, i, 0, &kept);
        GraphFramePair pair = {GRAPH_FRAME_ABSENT, GRAPH_FRAME_ABSENT};
        if (kept.count > 0)
            pair.outer = kept.items[0] | (gap ? LEAVES_GAP : 0);
        if (kept.count > 1)
            pair.inner = kept.count > 2 ? TOO_MANY : kept.items[1];
        frames.locations[i] = pair;
    }
    vec_clear(&kept);
    return frames;
}

void graph_frames_clear(GraphFrames *frames)
{
    g_free(frames->locations);
}

void graph_frames_read(const GraphFrames *frames, const Sample *sample, GraphStack *stack)
{
    const Profile *profile = frames->table->profile;
    const GraphFramePair *pairs = frames->locations;
    stack->count = 0;
    if (!sample->stack.count)
        return;
    const LocationId *locations = profile->stacks.items + sample->stack.first;
    /* Samples are read in turn, so the next one's locations are fetched meanwhile. */
    Span next = sample == vec_last(&profile->samples) ? (Span){0} : sample[1].stack;
    for (size_t i = next.first; i < (size_t)next.first + next.count; i++)
        __builtin_prefetch(&pairs[profile->stacks.items[i].index]);

    vec_reserve(stack, 2 * (size_t)sample->stack.count);
    uint32_t *out = stack->items, gap = 0;
    for (size_t depth = sample->stack.count; depth--;) {
        GraphFramePair pair = pairs[locations[depth].index];
        if (G_UNLIKELY(pair.inner == TOO_MANY)) {
            stack->count = (size_t)(out - stack->items);
            gap = read_location(frames, locations[depth].index, gap, stack);
            vec_reserve(stack, 2 * depth);
            out = stack->items + stack->count;
            continue;
        }
        /* An absent frame is written too, and then written over. */
        out[0] = pair.outer | gap;
        out[1] = pair.inner;
        out += (pair.outer != GRAPH_FRAME_ABSENT) + (pair.inner != GRAPH_FRAME_ABSENT);
        gap = (pair.outer & LEAVES_GAP) >> 1;
    }
    stack->count = (size_t)(out - stack->items);
}
