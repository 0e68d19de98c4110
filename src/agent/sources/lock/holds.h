/* Takes the stack of a thread that releases a lock, which is where the code that held it ends. Each
 * stack is sent to the recorder under a serial number (joining.h). Inside the gate. */
#ifndef IJEN_AGENT_SOURCES_LOCK_HOLDS_H
#define IJEN_AGENT_SOURCES_LOCK_HOLDS_H

#include "agent/sources/lock/joining.h"
#include "agent/sources/lock/throttle.h"

enum { HOLDS_REMEMBERED = 4096 };

/* Start from zeroes, and holds_init. */
struct holds {
    const struct walk_world *world;
    struct throttle all, unknown;
    _Alignas(64) _Atomic uint32_t serial;
    /* By the thread and the top of its stack: a part of their hash, above the serial. */
    _Alignas(64) _Atomic uint64_t remembered[HOLDS_REMEMBERED];
};

/* A thread's own. Start from {0}. */
struct hold_turns {
    float all, unknown;
};

void holds_init(struct holds *holds, const struct walk_world *world);

/* Never 0. */
uint32_t holds_new_serial(struct holds *holds);

/* The serial of the calling thread's stack, or 0. Under a flood only its top is walked, and the
 * rest is taken to be as it was the last time that the thread was there. */
uint32_t holds_note(struct holds *holds, struct hold_turns *turns, enum lock_kind kind,
                    int64_t length_ns, int64_t now_ns);

#endif
