/* Which request each thread is in, by its Java id, so that a virtual thread's goes with it from
 * carrier to carrier. A thread has a place only while it is in one.
 *
 * The memory is static, and Requests.java reads it. A place is written by its own thread, or by
 * another while that one cannot run; places_withdraw and places_update change only its value. */
#ifndef IJEN_AGENT_REQUESTS_PLACES_H
#define IJEN_AGENT_REQUESTS_PLACES_H

#include "base/base.h"

#include <stdatomic.h>

/* Beside the handle, how the thread came by it. With neither, a probe began or entered it. */
#define PLACE_FOR_TASK (UINT64_C(1) << 62)
#define PLACE_INHERITED (UINT64_C(1) << 61)

enum { PLACES_HOMES = 1024 };

struct place {
    _Atomic int64_t thread; /* 0 when it is free. */
    _Atomic uint64_t value;
    _Atomic int64_t displaced; /* In a home: how many of its threads are elsewhere. */
    uint64_t covered;          /* What `value` is again after request_leave. */
    int64_t started_ns;        /* Of a new thread, until it first runs. */
    _Atomic uint32_t updates;  /* For `update` below; 0 whenever the thread sets a value. */
};

/* A thread's is that of its id's lowest bits. */
extern struct place_home { _Alignas(64) struct place place; } place_homes[PLACES_HOMES];

/* 0 when it has no place. */
SIGNAL_SAFE uint64_t places_get(int64_t thread);

/* A value of 0 gives the place up. */
void places_set(int64_t thread, uint64_t value);

/* The same, until places_uncover. */
void places_cover(int64_t thread, uint64_t value);
void places_uncover(int64_t thread);

/* Takes a request that the thread began away from it. Any thread. */
void places_withdraw(int64_t thread, uint64_t request);

/* Sets the place's started_ns, and gives what that was. */
int64_t places_swap_start(int64_t thread, int64_t started_ns);

/* Replaces each value by what `update` makes of it, unless its thread is quicker. Any thread. */
void places_update(uint64_t (*update)(uint64_t value, _Atomic uint32_t *updates));

/* How often a thread found no room. */
uint64_t places_refused(void);

size_t places_memory_bytes(void);

/* While the gate is closed. */
void places_clear(void);

#endif
