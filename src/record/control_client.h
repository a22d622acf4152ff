/* The client's end of control_protocol.h. */
#pragma once

#include "record/control_protocol.h"

typedef struct {
    ControlReply reply;
    int trace_fd; /* a regular file after CONTROL_STATS and CONTROL_SNAPSHOT; otherwise -1 */
} ControlAnswer;

#define CONTROL_ANSWER_NONE ((ControlAnswer){.trace_fd = -1})

void control_answer_clear(ControlAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ControlAnswer, control_answer_clear)

/* Finds the recorder that is `pid` or records it, the nearest if there are several, and has it act.
 * Every wait is bounded. *answer must start as CONTROL_ANSWER_NONE. */
bool control_ask(uint32_t pid, ControlAction action, const char *text, ControlAnswer *answer,
                 GError **error);
