/* The locks that threads are waiting for now, each with its latest holds.
 *
 * A wait may span many holds, and the thread that ends it is often just the previous victim. So a
 * wait is blamed on one of the holds within it, drawn in proportion to how much of the wait it
 * took. Each hold draws a random priority that grows with its length, and a wait takes the highest
 * since it began. A hold that a later one beats can never win again, so few need to be kept.
 *
 * Any thread. Nothing waits: at worst a hold goes unnoted. Start from zeroes. */
#ifndef IJEN_AGENT_SOURCES_LOCK_CONTENTION_H
#define IJEN_AGENT_SOURCES_LOCK_CONTENTION_H

#include "base/base.h"

#include <stdatomic.h>

enum { CONTENTION_LOCKS = 1024, CONTENTION_HOLDS = 14 };

struct contention {
    _Alignas(64) _Atomic uint64_t state; /* A hash of the lock, above the number of waiters. */
    _Atomic int64_t held_since_ns;
    _Atomic int64_t released_ns;
    atomic_bool is_busy;
    uint32_t hold_count;
    struct hold {
        int64_t start_ns, end_ns;
        float luck;
        uint32_t serial;
    } holds[CONTENTION_HOLDS]; /* Oldest first, and so by falling priority. */
};

struct contentions {
    struct contention locks[CONTENTION_LOCKS];
};

/* Adds a waiter. `lock` is any number that identifies it. NULL when there is no room. */
struct contention *contention_join(struct contentions *table, uint64_t lock, int64_t now_ns);
void contention_leave(struct contention *contention);

/* NULL when nobody waits for it. */
struct contention *contention_find(struct contentions *table, uint64_t lock);

/* Notes that it was held from held_since_ns until now, by whatever `serial` stands for. */
void contention_release(struct contention *contention, uint32_t serial, int64_t now_ns);

/* The serial of the hold to blame for a wait that began then, or 0. */
uint32_t contention_blame(struct contention *contention, int64_t since_ns);

#endif
