/* Samples allocations on the Java heap, for `alloc` and `live` alike. It chooses the objects itself
 * (points.h), and an engine gets the JVM to report them. */
#ifndef IJEN_AGENT_SOURCES_ALLOC_OBJECTS_H
#define IJEN_AGENT_SOURCES_ALLOC_OBJECTS_H

#include "agent/sources/alloc/points.h"
#include "agent/sources/live/watch.h"
#include "agent/sources/source.h"
#include "hotspot/allocator.h"

enum { OBJECTS_NAME_BYTES = 512 };

/* What the sources get, on the recorder's thread. */
struct heap_sample {
    const char *object_class; /* Read it with objects_class_of. */
    uint64_t ticket;          /* For late_class.h, in its place. */
    struct watch watch;       /* For `live`, which must end it. */
    uint64_t size;
    int64_t bytes;      /* What it stands for. */
    int64_t lost_bytes; /* What went by before it, of no known class or stack. */
};

/* NULL when the sample is of another kind. */
const struct heap_sample *objects_sample_of(const struct sample *sample);
const char *objects_class_of(const struct heap_sample *sample, char room[OBJECTS_NAME_BYTES]);

/* Parts of both sources' tables. The work is done once. */
MUST_CHECK bool objects_check(const struct source_run *run, struct error *err);
MUST_CHECK bool objects_start(const struct source_run *run, struct error *err);
void objects_on_thread_found(struct thread_record *thread, int64_t unseen_cpu_ns);
MUST_CHECK bool objects_begin(const struct source_run *run, struct error *err);
size_t objects_tick(void);
void objects_stop(void);
void objects_release(void);

/* Valid from objects_check on. */
const struct allocator *objects_heap(void);

/* The rest is for the engines. */

struct objects_engine {
    bool (*begin)(const struct source_run *run, struct error *err);
    void (*stop)(void); /* It may be called after a failed begin. */
    void (*tick)(void); /* Optional. */
};

extern const struct objects_engine ENGINE_JVMTI, ENGINE_TLAB;

struct objects_thread {
    struct points points;
    struct points_hit due; /* ENGINE_JVMTI's: for the object being allocated. */
    uint64_t tlab_used;    /* ENGINE_TLAB's: of the TLAB that was just given up. */
    int64_t owed_bytes;    /* Lost, and not yet passed on. */
};

/* Inside the gate. NULL for a thread that is not sampled. */
struct objects_thread *objects_current_thread(void);

/* Inside the gate, on the thread that allocated. `began_ns` is when the engine set to work. */
void objects_emit(struct heap_sample *sample, int64_t began_ns);

#endif
