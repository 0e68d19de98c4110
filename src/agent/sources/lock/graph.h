/* Who waits for whom right now, read from the JVM while its threads run on. It does not depend on
 * the hooks, but for native locks, and stops no thread. For the session thread. */
#ifndef IJEN_AGENT_SOURCES_LOCK_GRAPH_H
#define IJEN_AGENT_SOURCES_LOCK_GRAPH_H

#include "agent/sources/lock/waits.h"
#include "base/map.h"

struct node {
    struct thread_record *thread;
    jthread object;        /* NULL for a native thread. */
    uintptr_t java_thread; /* Likewise 0. */
    /* As of the last graph_read. */
    bool is_waiting;
    struct wait wait;
    struct node *holder; /* NULL when the lock is free or shared, or its holder is unknown. */
    uint32_t mark;       /* The user's; 0 at first. */
};

struct graph {
    struct node *nodes;
    size_t count;
    /* Private. */
    const struct walk_world *world;
    JNIEnv *jni;
    size_t capacity;
    struct map by_tid, holder_by_monitor;
};

/* Lists the JVM's threads, the native ones that wait for a lock and their holders, and reads each.
 * Close it unless this fails. */
MUST_CHECK bool graph_open(struct graph *graph, const struct walk_world *world);
void graph_close(struct graph *graph);

/* Reads one again. That is right if the thread did not run meanwhile. */
void graph_read(struct graph *graph, struct node *node);

#endif
