/* The client's end of control_protocol.h. */
#pragma once

#include "record/control_protocol.h"

typedef struct {
    ControlReply reply;
    TraceParts parts; /* regular files, after CONTROL_STATS and CONTROL_SNAPSHOT */
} ControlAnswer;

void control_answer_clear(ControlAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ControlAnswer, control_answer_clear)

/* Finds the recorder that is `pid` or records it, the nearest if there are several, and has it act.
 * Every wait is bounded. *answer must start as zeroes. */
bool control_ask(uint32_t pid, ControlAction action, const char *text, ControlAnswer *answer,
                 GError **error);
