/* Each thread's own part of tracing, in memory that java/ijen/hooks/Trace.java reads and writes
 * too. It is never unmapped, and the hooks stay within it even when it is all zeros.
 *
 * A platform thread has a table with an entry for each pair of caller and method that it has met
 * lately. An entry grants a number of calls, which the hook counts down with plain stores. The
 * agent sees only the call after those: it times that one, adds them all to the tree, and grants
 * more. So counts are exact, and threads share nothing that they write often.
 *
 * A virtual thread counts in its carrier's table. It has a slot only while it is in a traced call,
 * to keep its place in the tree. */
#ifndef IJEN_AGENT_SOURCES_TRACE_SLOTS_H
#define IJEN_AGENT_SOURCES_TRACE_SLOTS_H

#include "base/error.h"

#include <stdatomic.h>

struct slot {
    /* The hooks know these. */
    _Alignas(128) _Atomic int64_t key; /* The thread's Java id, inverted; 0 when it is free. */
    uint32_t table;                    /* An offset in the memory. */
    uint32_t table_mask;               /* Chooses the offset of a pair of entries. */
    volatile uint32_t current;         /* The node of the call that the thread is in. */
    uint32_t top;                      /* Its innermost timed call, or 0. */
    _Atomic int64_t quick_hooks;       /* Entries and exits that the agent did not see. */

    _Atomic int64_t other_cost_ns; /* What all other calls' probes took. */
    int tid;
    atomic_bool is_locked;      /* While the agent works on the table. */
    _Atomic uint32_t displaced; /* Threads whose place this is, and that are elsewhere. */
    uint32_t evictions;
    uint64_t random;
    uint32_t spare_frames, spare_frame_count; /* For timing.c. */
};

/* For the session thread. */
MUST_CHECK bool slots_prepare(struct error *err);
void slots_clear(void);

/* The rest is for threads inside the gate, and the recorder's. */

uintptr_t slots_memory(void);

/* The calling thread's. NULL when it has none, and either `claims` is false or there is no room. */
struct slot *slots_find_platform(int64_t java_id, bool claims);

/* *is_new says whether it was claimed now. */
struct slot *slots_find_virtual(int64_t java_id, bool claims, bool *is_new);

/* By its own thread. */
void slots_release(struct slot *slot);

struct turn {
    uint32_t node;
    /* 0 when the call is only counted. Otherwise it is to be timed, and stands for this many. */
    uint32_t weight;
    bool was_known; /* The table had it. */
};

/* Counts one call. `slot` is the carrier's, or NULL. For a call that is not traced, `stride` is
 * one in how many are to come here; otherwise it is 0, and the tree decides. */
struct turn slots_take_turn(struct slot *slot, uint32_t parent, uint32_t method, uint32_t stride);

/* Adds the calls that the hooks have counted to the tree. */
void slots_collect(bool is_last);

/* Adds this much to seen_ns for each merged node that a platform thread is in now. */
void slots_look(int64_t elapsed_ns);

bool slots_have_virtual_threads(void);

/* How many threads may have been in traced calls at one time. */
uint32_t slots_peak_threads(void);

size_t slots_memory_bytes(void);

#endif
