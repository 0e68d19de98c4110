/* The names that choose what drives the `cpu` source. They are async-profiler's. */
#ifndef IJEN_SCHEMA_CPU_EVENT_H
#define IJEN_SCHEMA_CPU_EVENT_H

#include "base/units.h"

enum cpu_engine {
    CPU_ENGINE_BEST,  /* Perf events where kernel frames are permitted, else the timer. */
    CPU_ENGINE_PERF,  /* Perf events or nothing. */
    CPU_ENGINE_TIMER, /* A POSIX timer on each thread's CPU clock. */
    CPU_ENGINE_JVMTI, /* Stacks taken at safepoints: biased, but needs no knowledge of the JVM. */
};

struct cpu_event {
    const char *name;
    enum cpu_engine engine;
    uint32_t perf_type;
    uint64_t perf_config;
    enum unit unit; /* Of the interval: nanoseconds of CPU time, or a count of occurrences. */
    int64_t default_interval;
    int64_t min_interval;
};

extern const struct cpu_event CPU_EVENTS[];
extern const size_t CPU_EVENT_COUNT;

/* The calls of a native function, seen by a breakpoint of the processor's. */
extern const struct cpu_event CPU_FUNCTION_CALLS;

/* NULL when there is no such name. */
const struct cpu_event *cpu_event_find(const char *name);

#endif
