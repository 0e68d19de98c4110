#include "agent/sources/lock/deadlocks.h"

#include "agent/recorder/emit.h"
#include "os/thread.h"
#include "schema/events/lock.h"

/* A blocked thread does run now and then: to look at its lock again, or to take a signal. */
enum { MAX_TRIES = 5 };

/* A wait with a time limit ends by itself. */
static struct node *next_of(const struct node *node) {
    return node->wait.is_timed ? NULL : node->holder;
}

/* The graph was read one thread after another, and may show a ring that never was. If it is read
 * the same while none of its threads runs, it was there at one moment, and so is for good. */
static bool is_confirmed(struct graph *graph, struct node *first) {
    for (size_t tries = 0; tries < MAX_TRIES; tries++) {
        int64_t cpu_ns = 0;
        struct node *node = first;
        do
            cpu_ns += thread_cpu_ns(node->thread->tid);
        while ((node = node->holder) != first);
        do {
            const struct node *holder = node->holder;
            graph_read(graph, node);
            if (next_of(node) != holder)
                return false;
        } while ((node = node->holder) != first);
        do
            cpu_ns -= thread_cpu_ns(node->thread->tid);
        while ((node = node->holder) != first);
        if (cpu_ns == 0)
            return true;
    }
    return false;
}

static void record_thread(const struct node *node, int deadlock) {
    struct draft draft;
    if (!draft_begin(&draft))
        return;
    wait_walk(&node->wait, node->java_thread, &draft.stack);
    if (node->wait.kind != LOCK_NATIVE)
        emit_keep_java_frames(&draft.stack);
    struct lock_deadlock_payload payload = {deadlock, node->wait.class_name, node->holder->thread};
    node->thread->active = true;
    draft_commit(&draft, &(struct emission){&LOCK_DEADLOCK, &payload, .thread = node->thread});
}

static void record_ring(struct graph *graph, struct node *first, struct map *known) {
    int least = first->thread->tid;
    uint64_t locks = first->wait.lock;
    for (const struct node *node = first->holder; node != first; node = node->holder) {
        least = node->thread->tid < least ? node->thread->tid : least;
        locks += node->wait.lock;
    }
    uint64_t key = hash_mix(locks, (uint64_t)least);
    if (map_get(known, key) || !is_confirmed(graph, first) || !map_put(known, key, 1))
        return;
    const struct node *node = first;
    do
        record_thread(node, least);
    while ((node = node->holder) != first);
}

void deadlocks_record(struct graph *graph, struct map *known) {
    for (uint32_t i = 0; i < graph->count; i++) {
        struct node *node = &graph->nodes[i];
        if (node->mark)
            continue;
        for (; node && !node->mark; node = next_of(node))
            node->mark = i + 1;
        if (node && node->mark == i + 1)
            record_ring(graph, node, known);
    }
    for (size_t i = 0; i < graph->count; i++)
        graph->nodes[i].mark = 0;
}
