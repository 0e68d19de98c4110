/* The counters that java/ijen/hooks/Exceptions.java updates in place, and whose layout it shares.
 *
 * A class has a slot, and a counter in each stripe; a thread keeps to one stripe. Each exception
 * takes one credit from its counter. With none left it calls the agent, which records it with its
 * stack and may grant more. So every exception is either recorded or paid for by a credit, and the
 * credits that were used are the number that were skipped.
 *
 * The memory lasts as long as the process, since a hook may run at any time. Any thread. */
#ifndef IJEN_AGENT_SOURCES_EXCEPTIONS_COUNTERS_H
#define IJEN_AGENT_SOURCES_EXCEPTIONS_COUNTERS_H

#include "base/error.h"

enum {
    COUNTERS_SLOTS = 8192,
    COUNTERS_OTHER = COUNTERS_SLOTS, /* One more slot, for the classes that found no room. */
    COUNTERS_STRIPES = 16,
};

/* For the session thread, while the gate is closed. Returns the table's address, or 0. */
MUST_CHECK uintptr_t counters_open(int samples_per_second, struct error *err);
void counters_clear(void);

/* The slot of the class with this key, which is not 0. It takes the name, which is from malloc. */
uint32_t counters_enrol(uint64_t key, uint32_t hash, char *name);
bool counters_are_full(void);

/* The slots in use, in the order of their enrolment. */
size_t counters_class_count(void);
uint32_t counters_slot_at(size_t index);

const char *counters_name(uint32_t slot);

/* How many exceptions the counter has skipped. It never falls, but wraps (see counters_since). */
uint64_t counters_skipped(uint32_t slot, uint32_t stripe);

/* How far such a reading is ahead of an earlier one; 0 when it is the earlier one. */
int64_t counters_since(uint64_t reading, uint64_t before);

/* Whether an exception that calls the agent now was drawn at random, by using up a grant. The first
 * after a review is not: that is likelier to be one that comes after a pause. */
bool counters_has_drawn(uint32_t slot, uint32_t stripe);

/* After an exception has called the agent: grants credits if its class is sampled too often, or the
 * recorder has a `backlog` (recorder/emit.h). One that `was_lost` counts as skipped. */
void counters_after_sample(uint32_t slot, uint32_t stripe, bool was_lost, unsigned backlog);

/* Takes back the credits of the classes whose storm has passed, or of all, and shares the rate of
 * samples out among the rest. */
void counters_review(bool takes_all);

#endif
