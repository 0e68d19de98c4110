/* Finds the threads that wait for each other in a ring. For the session thread. */
#ifndef IJEN_AGENT_SOURCES_LOCK_DEADLOCKS_H
#define IJEN_AGENT_SOURCES_LOCK_DEADLOCKS_H

#include "agent/sources/lock/graph.h"

/* Records each deadlock that is not in `known`, and adds it. Leaves the nodes' marks at 0. */
void deadlocks_record(struct graph *graph, struct map *known);

#endif
