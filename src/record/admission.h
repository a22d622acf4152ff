/* Decides whether an agent that has arrived belongs to this recording, and as which process. */
#pragma once

#include "record/agent_socket.h"
#include "record/session.h"

/* Brings the session's tasks and heap up to date with the arrival. NULL for a stranger. */
Process *admission_admit(Session *session, const AgentArrival *arrival, int64_t time_ns);
