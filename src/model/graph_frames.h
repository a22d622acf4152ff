/* Reads stacks as the frames whose nodes are in a graph.
 *
 * Locations come in no useful order, so most of the time goes to waiting for memory. Here a
 * location is one small record that is read without a branch, which lets the processor wait for
 * many at once. */
#pragma once

#include "model/node.h"

#define GRAPH_FRAME_ABSENT UINT32_MAX

/* A frame is its node's number, shifted, and these bits. */
enum {
    GRAPH_FRAME_IS_INLINED = 1 << 0,
    GRAPH_FRAME_FOLLOWS_GAP = 1 << 1, /* frames just outside it were left out */
    GRAPH_FRAME_SHIFT = 3,
};

typedef struct {
    uint32_t outer;
    uint32_t inner;
} GraphFramePair;

typedef struct {
    const NodeTable *table;
    const uint32_t *numbers;
    GraphFramePair *locations;
} GraphFrames;

typedef VEC(uint32_t) GraphStack;

/* `numbers`, which is borrowed, has a number or GRAPH_FRAME_ABSENT for each node id. If it is NULL,
 * the ids are the numbers. */
GraphFrames graph_frames_new(const NodeTable *table, const uint32_t *numbers);
void graph_frames_clear(GraphFrames *frames);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GraphFrames, graph_frames_clear)

/* Replaces `stack` with a sample's frames, outermost first. Any thread may call it. */
void graph_frames_read(const GraphFrames *frames, const Sample *sample, GraphStack *stack);
