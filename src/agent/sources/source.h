/* A source of events. Each is one table in its own file, and one row in session/recording.c. */
#ifndef IJEN_AGENT_SOURCES_SOURCE_H
#define IJEN_AGENT_SOURCES_SOURCE_H

#include "agent/recorder/lanes.h"
#include "agent/recorder/quality.h"
#include "schema/plan.h"

/* Room in a sample for kernel frames, beyond plan->depth. It is perf's default limit. */
enum { SOURCE_KERNEL_FRAMES = 127 };

/* What a source works with. It stays valid from check until after stop. */
struct source_run {
    const struct plan *plan;
    struct quality *quality;
    const struct walk_world *world; /* NULL on a JVM that the walker does not know. */
    struct lanes *lanes;            /* NULL until start. */
};

/* The session thread calls these, but for the two that threads_observer describes. All except
 * is_wanted and start may be NULL. */
struct source {
    const char *name;
    struct {
        const struct event_type *const *items;
        size_t count;
    } events;
    bool (*is_wanted)(const struct source_run *run);
    /* Whether it can run here. It changes nothing, and is called before the JVM is disturbed. */
    bool (*check)(const struct source_run *run, struct error *err);
    bool (*start)(const struct source_run *run, struct error *err);
    void (*on_thread_found)(struct thread_record *thread, int64_t unseen_cpu_ns);
    void (*on_thread_gone)(struct thread_record *thread);
    /* About every RECORDING_TICK_NS. Returns the memory that the source uses. */
    size_t (*tick)(void);
    /* On return it runs on no other thread. Every thread is then reported gone. */
    void (*stop)(void);
    /* Its last chance to write. `own_cpu_ns` is what the profiler's threads have used. */
    void (*finish)(int64_t own_cpu_ns);
    /* The recorder has finished with all that the source wrote. */
    void (*release)(void);
};

extern const struct source SOURCE_CPU;
extern const struct source SOURCE_CPU_AT_SAFEPOINTS;

#endif
