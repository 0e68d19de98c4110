/* A source of events. Each is one table in its own folder, and one row in list.h. Its name, its
 * setting and its event types are in schema/events. Several tables may share one id. */
#ifndef IJEN_AGENT_SOURCES_SOURCE_H
#define IJEN_AGENT_SOURCES_SOURCE_H

#include "agent/recorder/recorder.h"

/* Room in a sample for kernel frames, beyond plan->depth. It is perf's default limit. */
enum { SOURCE_KERNEL_FRAMES = 127, SOURCES_MAX = 32 };

/* A short recording needs its samples soon, so a source may spend more for this long. */
#define SOURCE_EAGER_NS (10 * NS_PER_S)

/* What a source works with. It stays valid from is_wanted until after release. */
struct source_run {
    const struct plan *plan;
    struct quality *quality;
    const struct walk_world *world; /* NULL on a JVM that the walker does not know. */
    struct lanes *lanes;            /* Only for CPU samples; the rest use recorder/emit.h. */
    /* Tells the user at once, and notes a warning. Only during check, prepare, start and begin. */
    void (*warn)(const struct source_run *run, const char *text);
    /* The same without the note, for what may yet change. Also during after_probes. */
    void (*notify)(const struct source_run *run, const char *text);
};

/* Every function may be NULL. The session thread, which is a thread of the JVM, calls them in this
 * order unless it says otherwise.
 *
 * When check, start or begin fails, the user is told why and the other sources go on. After a
 * failed start nothing more is called; after a failed begin, all the rest is. */
struct source {
    enum source_id id;
    bool needs_walker;
    bool wants_exact_code; /* It samples compiled code between safepoints (vm/precision.h). */
    /* Beyond being on in the plan. */
    bool (*is_wanted)(const struct source_run *run);
    /* Whether it can run here. It changes nothing, and is called before the JVM is disturbed. */
    bool (*check)(const struct source_run *run, struct error *err);
    /* Slow work that is better over before the recording's clock starts. It leaves nothing that
     * needs undoing. */
    void (*prepare)(const struct source_run *run);
    /* Sets up its memory. No thread is known yet, and the gate (recorder/gate.h) is closed. */
    bool (*start)(const struct source_run *run, struct error *err);
    /* As threads_observer describes. */
    void (*on_thread_found)(struct thread_record *thread, int64_t unseen_cpu_ns);
    void (*on_thread_gone)(struct thread_record *thread);
    /* The threads are known and the gate is open: the time for hooks, callbacks and workers. */
    bool (*begin)(const struct source_run *run, struct error *err);
    /* Every source has begun, and the loaded classes have their probes (probes/probes.h). */
    void (*after_probes)(void);

    /* These two are called on the recorder's thread, from after start until before release, and
     * must not call the JVM. The first sees every source's samples, in no order of time; true takes
     * one away from the sink. The second is called twice a second, and last of all after finish. */
    bool (*on_sample)(struct sink *sink, const struct sample *sample);
    void (*on_flush)(struct sink *sink, enum flush_kind kind);

    /* About every RECORDING_TICK_NS, and once after stop. Returns the memory that it uses. */
    size_t (*tick)(void);
    /* A dump is about to be taken: the time to emit what it has been saving up. */
    void (*before_dump)(void);
    /* Ends its workers and makes its hooks inert. It may be called without begin. The gate is then
     * closed, and every thread reported gone. */
    void (*stop)(void);
    /* Its last chance to emit. `own_cpu_ns` is what the profiler's threads have used. */
    void (*finish)(int64_t own_cpu_ns);
    /* The recorder has finished with all that the source wrote, and has freed the kept stacks. */
    void (*release)(void);
};

extern const struct source *const SOURCES[];
extern const size_t SOURCE_COUNT;

/* Adds time that a source's hooks took on the application's threads, outside of emit.h, to the
 * profiler's own. Any thread. */
SIGNAL_SAFE void sources_add_cost(int64_t cpu_ns);

/* The sum of those and of what workers have used, since the agent was loaded. */
int64_t sources_cost_ns(void);

#endif
