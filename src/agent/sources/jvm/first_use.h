/* Notices that the application is about to do what only the JDK's recorder sees: load an event
 * class of its own, or start a process. */
#ifndef IJEN_AGENT_SOURCES_JVM_FIRST_USE_H
#define IJEN_AGENT_SOURCES_JVM_FIRST_USE_H

#include "agent/sources/worker.h"

/* From now on such a thread wakes the worker, and waits for first_use_end or a few seconds. */
void first_use_watch(struct worker *worker);

bool first_use_has_come(void);

void first_use_end(void);

#endif
