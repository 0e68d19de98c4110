/* What lets a recording end safely while hooks and callbacks are still being called.
 *
 * A hook touches the recording's memory, its source's included, only between gate_enter and
 * gate_leave. It must not wait for long in there: stop waits for it. The gate may be entered again
 * from inside. In a forked child it is closed. */
#ifndef IJEN_AGENT_RECORDER_GATE_H
#define IJEN_AGENT_RECORDER_GATE_H

#include "base/error.h"

#include <stdatomic.h>

enum { GATE_DOORS = 64, GATE_OPEN = 1, GATE_ONE_INSIDE = 2 };

/* Threads spread over the doors, so that they seldom share a cache line. */
struct gate_door {
    _Alignas(64) _Atomic uint32_t state;
};

extern struct gate_door *_Atomic gate_doors;

/* The door of the calling thread, nearly always the same: each has a stack of its own. */
SIGNAL_SAFE static ALWAYS_INLINE size_t gate_door_index(void) {
    return (size_t)(((uintptr_t)__builtin_frame_address(0) >> 18) * UINT64_C(0x9e3779b97f4a7c15) >>
                    58);
}

/* NULL when nothing is being recorded. Otherwise pass the result to gate_leave. */
SIGNAL_SAFE static ALWAYS_INLINE struct gate_door *gate_enter(void) {
    struct gate_door *doors = gate_doors;
    struct gate_door *door = doors ? &doors[gate_door_index()] : NULL;
    if (!door || !(atomic_load_explicit(&door->state, memory_order_relaxed) & GATE_OPEN))
        return NULL;
    if (atomic_fetch_add(&door->state, GATE_ONE_INSIDE) & GATE_OPEN)
        return door;
    atomic_fetch_sub(&door->state, GATE_ONE_INSIDE);
    return NULL;
}

SIGNAL_SAFE static ALWAYS_INLINE void gate_leave(struct gate_door *door) {
    atomic_fetch_sub_explicit(&door->state, GATE_ONE_INSIDE, memory_order_release);
}

/* These belong to the session thread. */
MUST_CHECK bool gate_open(struct error *err);

/* Returns once nobody is inside. */
void gate_close(void);

#endif
