/* The probes that carry requests across executors (java/ijen/hooks/Tasks.java). For the session
 * thread.
 *
 * A pool's running workers stay on the old code of a class that is changed. So where there are
 * workers and no sign of a server, the probes wait for the first request. */
#ifndef IJEN_AGENT_SOURCES_REQUEST_TASKS_H
#define IJEN_AGENT_SOURCES_REQUEST_TASKS_H

#include "agent/sources/source.h"

MUST_CHECK bool tasks_begin(const struct source_run *run, struct error *err);
void tasks_tick(void);
void tasks_stop(void);

#endif
