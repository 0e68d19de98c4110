/* Carries samples from signal handlers to the recorder thread, through a few rings.
 *
 * A writer claims a whole lane by trying its lock, and never waits: it may have interrupted another
 * writer on the same thread. It then walks the stack straight into the ring. Writers take the first
 * lane that is free and has room, so that later ones are touched only under load. When none is
 * left the sample is dropped and counted. */
#ifndef IJEN_AGENT_RECORDER_LANES_H
#define IJEN_AGENT_RECORDER_LANES_H

#include "agent/vm/thread_record.h"
#include "schema/event.h"
#include "unwind/walk.h"

enum { SAMPLE_PAYLOAD_BYTES = 16 };

struct sample {
    uint32_t size; /* With its ids, rounded up. 0 means that the ring goes on at its start. */
    uint32_t id_count;
    const struct event_type *type;
    int64_t time_ns;
    struct thread_record *thread;
    struct sites *sites; /* What the ids refer to. */
    uint64_t context;
    uint32_t copies; /* How many times it counts. */
    uint8_t end;     /* An enum walk_end. */
    bool coarse;
    bool has_gap;
    _Alignas(8) uint8_t payload[SAMPLE_PAYLOAD_BYTES];
    uint32_t ids[];
};

struct lanes;
struct lane;

MUST_CHECK struct lanes *lanes_create(uint32_t max_ids, struct error *err);

/* No writer may still be inside. NULL is allowed. */
void lanes_destroy(struct lanes *lanes);

SIGNAL_SAFE void lanes_prefetch(const struct lanes *lanes);

/* NULL when all are busy or full. */
SIGNAL_SAFE struct lane *lanes_claim(struct lanes *lanes);

/* Gives the lane back. `spent_ns` is added to the profiler's own time. */
SIGNAL_SAFE void lane_release(struct lane *lane, int64_t spent_ns);

/* Room for a sample of max_ids, and an empty stack that writes into it. NULL when the lane has
 * filled up; the first call after a claim cannot fail. The previous sample stays readable. */
SIGNAL_SAFE struct sample *lane_begin(struct lane *lane, struct stack *stack);

/* Publishes the sample, with what the stack says. The caller has filled in the rest. */
SIGNAL_SAFE void lane_commit(struct lane *lane, struct sample *sample, const struct stack *stack);

SIGNAL_SAFE void lanes_count_lost(struct lanes *lanes, uint64_t samples);

/* The rest is for the one reader. */

void lanes_drain(struct lanes *lanes, void (*consume)(void *context, const struct sample *sample),
                 void *context);

/* Returns early when a lane is half full, the sites are crowded, or lanes_wake is called. */
void lanes_wait(struct lanes *lanes, int64_t timeout_ns);
SIGNAL_SAFE void lanes_wake(struct lanes *lanes);

/* Makes writers use these sites, and waits until none uses the earlier ones. */
void lanes_set_sites(struct lanes *lanes, struct sites *sites);

struct lanes_totals {
    uint64_t lost;
    int64_t spent_ns;
    size_t memory_bytes;
};

struct lanes_totals lanes_totals(const struct lanes *lanes);

#endif
