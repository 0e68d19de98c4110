/* The rows of the probe table that count and trace, and what became of the user's patterns. */
#ifndef IJEN_AGENT_SOURCES_TRACE_ROWS_H
#define IJEN_AGENT_SOURCES_TRACE_ROWS_H

#include "agent/probes/probes.h"
#include "schema/trace_plan.h"

extern const struct probe_set TRACE_PROBES;

/* These are the session thread's. The plan must last until the probes are removed. */
void rows_prepare(const struct trace_plan *plan);

/* Tells of the patterns that have matched nothing, and of what was left alone. */
void rows_review(bool is_over, void (*tell)(const char *text));

/* How many methods have probes, and how many were left alone. */
struct rows_totals {
    int64_t changed, left_alone;
};

struct rows_totals rows_totals(void);

#endif
