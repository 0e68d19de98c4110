/* The waits of virtual threads, which begin on one carrier and may end on another. They are kept by
 * the thread's id. When there is no room, a wait is still timed by its hook, but has no holder.
 *
 * The hooks call these at any time and from outside the gate. None calls the JVM. */
#ifndef IJEN_AGENT_SOURCES_LOCK_ROAMING_H
#define IJEN_AGENT_SOURCES_LOCK_ROAMING_H

#include "agent/sources/lock/waits.h"

/* While no hook is inside the gate. */
MUST_CHECK bool roaming_start(struct error *err);
void roaming_free(void);
size_t roaming_memory_bytes(void);

/* The calling virtual thread is about to block. False when it is not kept. */
bool roaming_begin(int64_t id, const struct wait *wait);

/* It goes on. `wait` has its kind, class and new queue_head, and its start in case it was not kept,
 * or else 0. */
void roaming_end(int64_t id, const struct wait *wait);

/* It turns out to be pinned, so the wait is its carrier's to record. */
void roaming_cancel(int64_t id);

/* Keeps a park that began before the hooks were there, unless the thread's wait is known. */
void roaming_adopt(int64_t id, const struct wait *wait);

/* The calling thread has released a lock, and is about to wake this one. True when the wait was
 * adopted: no hook will end it, so the caller does, with roaming_take. */
bool roaming_release(int64_t id);

/* Gives the wait up to now, for the caller to record. False when there is none. */
MUST_CHECK bool roaming_take(int64_t id, bool is_over, struct past_wait *out);

/* Monitors, from JDK 24. The JVM's call that wakes the next in line does not say which monitor was
 * released, so it is taken to be the one with virtual threads waiting that has no owner now.
 * `owner_offset` is in an ObjectMonitor. */
void roaming_release_monitor(uintptr_t owner_offset);

#endif
