/* One look at one thread: where it is, and in what state. The ledger is told when that is news.
 *
 * A thread whose CPU clock has not moved is where it was. One that waits is walked from outside,
 * and the walk holds if the clock is still the same afterwards: it is never woken. Only one that
 * can run is sent a signal, to walk its own stack. */
#ifndef IJEN_AGENT_SOURCES_WALL_LOOK_H
#define IJEN_AGENT_SOURCES_WALL_LOOK_H

#include "agent/requests/request.h"
#include "agent/sources/wall/roster.h"
#include "unwind/walk.h"

/* From its time on, the thread is at this stack in this state. Only for the ledger. */
extern const struct event_type WALL_SIGHTING;

struct sighting_payload {
    int64_t index; /* In the roster. */
};

/* What the looks at one thread have found. Start from {0}. */
struct sight {
    int64_t at_ns; /* Of the last look; 0 before the first. */
    int64_t cpu_ns;
    uint64_t place;       /* Stands for its stack and state while it waits, or 0. */
    uint64_t known_place; /* The last that was not 0. */
    uint64_t glance;      /* What look_glance gave then. */
    enum thread_state state;
    bool was_poked; /* So that its answer has the last word on the state. */
    int64_t poked_at_cpu_ns;
    /* For telling running from waiting for a CPU. */
    int64_t settled_cpu_ns;
    int64_t settled_ready_ns;
    int64_t unsettled_ns;
    int64_t owed_ready_ns;
    double ready_share;
};

enum look_result {
    LOOK_FAILED,  /* Nothing was learnt. */
    LOOK_UNMOVED, /* It has not run. */
    LOOK_SAME,    /* It has, and waits where it did. */
    LOOK_CHANGED,
};

/* From the source's start. */
MUST_CHECK bool look_prepare(struct roster *roster, const struct walk_world *world, uint32_t depth,
                             struct error *err);

/* One thread at a time. `at_ns` is the time that the look stands for, and a change is dated
 * `since_ns`. */
enum look_result look_at(struct member *member, struct sight *sight, int64_t at_ns,
                         int64_t since_ns);

/* Where a Java thread last left Java code, and in which request, read from memory. While this stays
 * the same it has probably not moved, and when it changes it certainly has. Harmless once the
 * thread has ended. */
static inline uint64_t look_glance(const struct hotspot_layout *vm, uintptr_t java_thread,
                                   const struct member *member) {
    uint64_t request = requests_have_begun() ? request_context_of(member->record, 0) : 0;
    uintptr_t anchor = java_thread + vm->thread_anchor.offset;
    return peek_word(anchor + vm->anchor_sp.offset) * 31 +
           peek_word(anchor + vm->anchor_pc.offset) + handle_serial(request);
}

#endif
