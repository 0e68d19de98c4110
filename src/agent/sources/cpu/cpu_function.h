/* Finds the native function of `-e NAME`, whose calls a breakpoint then reports in place of a
 * timer. No code is changed. For the session thread. */
#ifndef IJEN_AGENT_SOURCES_CPU_FUNCTION_H
#define IJEN_AGENT_SOURCES_CPU_FUNCTION_H

#include "agent/sources/source.h"

/* *address stays 0 when no library that is loaded has it. */
MUST_CHECK bool cpu_function_check(const struct source_run *run, uint64_t *address,
                                   struct error *err);

/* Whether a library that was loaded since has it, and *address has just been set. */
bool cpu_function_appears(const struct source_run *run, uint64_t *address);

/* Warns when it was never found. */
void cpu_function_review(const struct source_run *run, uint64_t address);

#endif
