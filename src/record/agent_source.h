/* The agents' lanes as sources of events. */
#pragma once

#include "record/agent_socket.h"
#include "record/merge.h"
#include "record/session.h"

typedef struct AgentSource AgentSource;

/* Takes over the socket. */
AgentSource *agent_source_new(Session *session, AgentSocket *listener);

/* Tells every agent to stop. */
void agent_source_free(AgentSource *source);

/* While paused, no allocation and no timer sample is recorded, and the CPU time that timers measure
 * is set aside. Frees, mappings and forks go on. It holds for agents that arrive later too. */
void agent_source_pause(AgentSource *source, bool paused);

/* Returns how full the fullest lane is, from 0 to 1. */
double agent_source_begin_round(AgentSource *source, Merge *merge);

/* True for a while after a program has loaded libsonde.so or made many zones. A thread can fill its
 * ring in a few milliseconds. */
bool agent_source_expects_zones(const AgentSource *source);

/* True if a program has loaded libsonde.so. It would have to wait for a recorder that sleeps long.
 */
bool agent_source_has_api_users(const AgentSource *source);

/* Lets go of the agents whose programs have ended. Must come before tasks_sweep(). */
void agent_source_end_round(AgentSource *source);

/* Carries the lanes' stacks into a new segment. */
void agent_source_checkpoint(AgentSource *source);
