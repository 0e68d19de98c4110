/* The methods that have been given probes, by the id that their probes pass.
 *
 * Ids last as long as the process, since a class may keep its probes after a recording. Methods of
 * the same name in different loaders share one. */
#ifndef IJEN_AGENT_SOURCES_TRACE_METHODS_H
#define IJEN_AGENT_SOURCES_TRACE_METHODS_H

#include "base/error.h"

/* The first ids are for rehearsals of the probes, and have no names. */
enum { METHOD_SELDOM_TIMED = 1, METHOD_ALWAYS_TIMED, METHOD_FIRST, METHODS_MAX = 1 << 18 };

struct traced_method {
    const char *owner; /* With slashes. */
    const char *name;
    const char *descriptor;
    uint16_t access;

    /* These are for the current recording. */
    bool has_probes;
    bool wants_times;
    int64_t threshold_ns;
    const char *_Atomic why_left_alone;
};

extern struct traced_method *traced_methods;

/* For the session thread, at the start of each recording. */
MUST_CHECK bool methods_prepare(struct error *err);

/* Any thread. 0 when there is no room. */
uint32_t methods_intern(struct bytes owner, struct bytes name, struct bytes descriptor,
                        uint16_t access);

/* Any thread. It keeps a copy. */
void methods_leave_alone(uint32_t id, const char *why);

/* Ids are below this. */
uint32_t methods_end(void);

size_t methods_memory_bytes(void);

#endif
