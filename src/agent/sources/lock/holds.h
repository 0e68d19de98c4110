/* Takes the stack of a thread that releases a lock, which is where the code that held it ends. Each
 * stack is sent to the recorder under a serial number (joining.h). Inside the gate. */
#ifndef IJEN_AGENT_SOURCES_LOCK_HOLDS_H
#define IJEN_AGENT_SOURCES_LOCK_HOLDS_H

#include "agent/sources/lock/joining.h"

/* A thread's own. Start from {0}. */
struct hold_turns {
    float all, unknown;
};

/* While the gate is closed. */
void holds_start(const struct walk_world *world);

/* The serial of the calling thread's stack, or 0. Under a flood only its top is walked, and the
 * rest is taken to be as it was the last time that the thread was there. */
uint32_t holds_note(struct hold_turns *turns, enum lock_kind kind, int64_t length_ns,
                    int64_t now_ns);

/* For a wait that ends before the hold does: the serial of the holder's stack as it is now, or 0. A
 * holder that runs is poked, and sends that by itself. `java_thread` is its JavaThread, or 0. */
uint32_t holds_ask(struct thread_record *holder, uintptr_t java_thread);

/* Waits for the answer to that. At the deadline it names the holder without a stack. */
void holds_await(struct thread_record *holder, int64_t deadline_ns);

/* A JavaThread's last Java frame, or 0 while it runs Java code. */
uintptr_t holds_anchor_sp(uintptr_t java_thread);

#endif
