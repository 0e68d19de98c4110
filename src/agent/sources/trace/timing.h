/* The native methods of java/ijen/hooks/Trace.java, which see the calls that its tables do not
 * grant: they time calls, take the probes' own cost off, and write events of single calls. */
#ifndef IJEN_AGENT_SOURCES_TRACE_TIMING_H
#define IJEN_AGENT_SOURCES_TRACE_TIMING_H

#include "base/error.h"
#include "schema/trace_plan.h"

#include <jvmti.h>

extern const JNINativeMethod TIMING_NATIVES[4];

/* What the probes of one call take. */
struct probe_costs {
    _Atomic int64_t quick_ps;  /* When the agent does not see it. */
    _Atomic int64_t timed_ns;  /* When it is timed. */
    _Atomic int64_t inside_ns; /* The part of that between the two readings of the clock. */
};

extern struct probe_costs probe_costs;

/* These are the session thread's. The plan must last until timing_clear. */
MUST_CHECK bool timing_prepare(const struct trace_plan *plan, struct error *err);
void timing_begin(JNIEnv *jni, jclass hooks);
void timing_tick(void);
void timing_end(void);
void timing_clear(void);

/* The clock that calls are timed by. */
int64_t timing_read_clock(void);

/* For a platform thread that is ending. */
void timing_thread_ends(int64_t java_id);

struct open_call {
    uint32_t parent, node;
    int64_t duration_ns; /* So far. */
    bool is_nested;      /* In another call of a merged node's method. */
};

/* The timed calls that have not returned, as of now, or as of `until_ns` if that is earlier. */
void timing_list_open_calls(int64_t until_ns, void (*take)(struct open_call call));

/* Whether there were calls that had to go without their caller, or without CPU time. */
bool timing_lacked_slots(void);
bool timing_lacked_cpu_time(void);

size_t timing_memory_bytes(void);

#endif
