/* The application's own way in, beside the JVM's. */
#ifndef IJEN_AGENT_SESSION_ENTRY_H
#define IJEN_AGENT_SESSION_ENTRY_H

#include "base/error.h"

/* Carries out an option string, such as "stop,file=run.jfr", and returns when that is done. For any
 * thread of a process that has a running JVM, and only in the first copy of the agent. */
MUST_CHECK bool entry_run(const char *text, struct error *err);

#endif
