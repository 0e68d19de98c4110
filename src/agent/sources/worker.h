/* A thread of a source's own, which does a step of work from time to time. It is not sampled, has
 * no events, and its CPU time counts as the profiler's. Start it in begin and stop it in stop. */
#ifndef IJEN_AGENT_SOURCES_WORKER_H
#define IJEN_AGENT_SOURCES_WORKER_H

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

struct worker {
    /* The source sets these, and leaves the rest 0. */
    const char *name; /* At most 15 characters, starting with "ijen-". */
    bool enters_jvm;  /* As a daemon thread, so that vm_jni works in `step`. */
    /* Returns when it is next due, by clock_now_ns. */
    int64_t (*step)(void);

    pthread_t thread;
    bool is_running;
    atomic_bool stopping; /* A long step should look at it. */
    _Atomic uint32_t woken;
};

MUST_CHECK bool worker_start(struct worker *worker, struct error *err);

/* Makes the next step due now. Any thread. */
SIGNAL_SAFE void worker_wake(struct worker *worker);

/* Waits for the step under way. Harmless when it is not running. */
void worker_stop(struct worker *worker);

/* What all workers have used since the agent was loaded. */
int64_t workers_cpu_ns(void);

#endif
