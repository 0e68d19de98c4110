/* What to record: the part of the options that the sources and the recorder act on. */
#ifndef IJEN_SCHEMA_PLAN_H
#define IJEN_SCHEMA_PLAN_H

#include "schema/cpu_event.h"

enum {
    PLAN_DEFAULT_DEPTH = 4096,
    PLAN_MAX_DEPTH = 16384,
    PLAN_FILTER_BYTES = 1024,
};

struct plan {
    const struct cpu_event *cpu; /* NULL leaves the `cpu` source off. */
    int64_t cpu_interval;        /* In cpu->unit, and at least cpu->min_interval. */
    int64_t duration_ns;         /* 0 is until stopped. */
    uint32_t depth;              /* Machine frames to walk; inlined ones come on top. */
    bool gentle;                 /* Change no class and no compiled code. */
    /* Thread ids and name patterns, separated by commas. Empty is every thread. */
    char filter[PLAN_FILTER_BYTES];
};

#endif
