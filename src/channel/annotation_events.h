/* The events of frame marks, plots, thread names, labels and messages. Text ends in a NUL. */
#pragma once

#include "channel/events.h"

enum {
    EVENT_FRAME_MARK = EVENT_FIRST_ANNOTATION,
    EVENT_PLOT,
    EVENT_THREAD_NAME,
    EVENT_LABEL,
    EVENT_MESSAGE,
    EVENT_ANNOTATIONS_BEQUEATHED, /* these two are each a ChannelFork: see agent/bequest.h */
    EVENT_ANNOTATIONS_INHERITED,
};

typedef struct {
    ChannelEvent event;
    uint64_t number; /* a plot's bits, a message's SondeLevel, or where a label's value begins */
    char text[];     /* a label's key is followed by its value */
} ChannelAnnotation;

_Static_assert(sizeof(ChannelAnnotation) == 24, "the agent and the recorder share this layout");
