/* The events of counting and tracing. The first two are sums since the last of their kind, over
 * all threads. Their stacks hold traced methods only. */
#ifndef IJEN_SCHEMA_EVENTS_TRACE_H
#define IJEN_SCHEMA_EVENTS_TRACE_H

#include "schema/catalog.h"

/* The frame that stands for the calls for whose paths there was no room. */
#define TRACE_MERGED_FRAME "[merged]"

/* One path of calls. */
struct call_path_payload {
    int64_t calls;
    int64_t total_ns;
    int64_t self_ns;
};

/* One method, which is its stack. */
struct method_calls_payload {
    const char *method;
    int64_t calls;
    const char *timing; /* "none", "exact" or "estimated". */
    const char *clock;  /* "wall" or "cpu". */
    int64_t total_ns;   /* A recursion counts once. */
    int64_t self_ns;
    int64_t max_ns;
    int64_t overhead_ns;   /* What the probes took inside it, which has been taken off. */
    int64_t own_probes_ns; /* What its own probes took. */
    /* "nanoseconds:calls" pairs, with spaces. NULL when some are missing. */
    const char *durations;
};

struct left_alone_payload {
    const char *owner;
    const char *method; /* "*" for a whole class. */
    const char *reason;
};

/* With the whole stack. It stands for `calls` calls, which is 1 unless there are very many. */
struct slow_call_payload {
    int64_t time_ns;
    int64_t calls;
};

struct call_stack_payload {
    const char *counter;
    int64_t calls;
};

extern const struct event_type CALL_PATH, METHOD_CALLS, METHOD_LEFT_ALONE, SLOW_CALL, CALL_STACK;

#endif
