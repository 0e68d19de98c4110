/* Which methods to count and trace: a part of the plan. Start from {0}. */
#ifndef IJEN_SCHEMA_TRACE_PLAN_H
#define IJEN_SCHEMA_TRACE_PLAN_H

#include "base/error.h"

enum { TRACE_MAX_PATTERNS = 32, TRACE_PATTERN_BYTES = 200, TRACE_NO_THRESHOLD = -1 };

enum trace_kind {
    TRACE_COUNT,  /* --count */
    TRACE_STACKS, /* -e Class.method */
    TRACE_TIME,   /* --trace */
    TRACE_KIND_COUNT
};

struct trace_pattern {
    enum trace_kind kind;
    int64_t threshold_ns;           /* A call that takes at least this long is also an event. */
    char text[TRACE_PATTERN_BYTES]; /* With dots. */
};

struct trace_plan {
    size_t count;
    struct trace_pattern patterns[TRACE_MAX_PATTERNS];
    bool is_exact;           /* Time every call. */
    bool uses_cpu_time;      /* And not wall time. */
    int64_t stacks_interval; /* The calls for each stack, at least; 0 when not given. */
};

/* `text` is a pattern, which for TRACE_TIME may be followed by ":TIME". */
MUST_CHECK bool trace_plan_add(struct trace_plan *plan, enum trace_kind kind, const char *text,
                               struct error *err);

bool trace_plan_has(const struct trace_plan *plan, enum trace_kind kind);

static inline bool trace_pattern_is_auto(const struct trace_pattern *pattern) {
    return pattern->kind == TRACE_TIME && strcmp(pattern->text, "auto") == 0;
}

/* NULL when there is none. */
const struct trace_pattern *trace_plan_auto(const struct trace_plan *plan);

#endif
