/* The flight recorder. Its latest stretch is a short series of files, which rotation keeps and
 * which outlives the recorder. This joins them into one trace when a process crashes, and at the
 * end. */
#pragma once

#include "record/agent_socket.h"
#include "record/pump.h"

/* The pump must have its options and its output, and outlive it. */
Flight *flight_new(Pump *pump);
void flight_free(Flight *flight);

/* So that a process is seen to crash even if it is gone within one round. */
void flight_watch_agents(Flight *flight, AgentSocket *listener);

/* Before the pump takes them from the supervisor. */
void flight_see_reaped(Flight *flight, const Supervisor *supervisor);

/* Called after each round. */
void flight_run(Flight *flight);

/* Nothing older is needed. */
int64_t flight_wanted_since_ns(const Flight *flight);

/* Writes the output and lists the series as spent or, if that fails, tells where the series is. */
void flight_land(Flight *flight, bool is_complete);
