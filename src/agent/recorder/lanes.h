/* Carries samples from signal handlers and hooks to the recorder thread, through a few rings.
 *
 * A writer claims a whole lane by trying its lock, and never waits: it may have interrupted another
 * writer on the same thread. It then walks the stack straight into the ring. Writers take the first
 * lane that is free and has room, so that later ones are touched only under load. When none is
 * left the sample is dropped and counted. */
#ifndef IJEN_AGENT_RECORDER_LANES_H
#define IJEN_AGENT_RECORDER_LANES_H

#include "agent/recorder/emission.h"
#include "unwind/walk.h"

enum { SAMPLE_PAYLOAD_BYTES = 4096 }; /* With its texts. */

struct sample {
    uint32_t size; /* With its ids and payload. 0 means that the ring goes on at its start. */
    uint32_t id_count;
    struct emission event;
    struct sites *sites; /* What the ids refer to. */
    uint8_t end;         /* An enum walk_end. */
    bool has_gap;
    uint32_t ids[];
};

/* Where the payload goes, once the stack is complete. */
SIGNAL_SAFE static inline void *sample_payload_room(struct sample *sample,
                                                    const struct stack *stack) {
    char *end = (char *)(sample->ids + stack->count);
    return end + -(uintptr_t)end % 8;
}

/* A stack as the recorder's thread sees it. */
struct stack_view {
    struct sites *sites;
    const uint32_t *ids; /* Innermost first. */
    uint32_t count;
    enum walk_end end;
    uint64_t hash;
};

static inline struct stack_view stack_view_of(struct sites *sites, const uint32_t *ids,
                                              uint32_t count, enum walk_end end) {
    return (struct stack_view){sites, ids, count, end,
                               hash_bytes((uintptr_t)sites + end, ids, count * sizeof *ids)};
}

static inline struct stack_view sample_stack(const struct sample *sample) {
    return stack_view_of(sample->sites, sample->ids, sample->id_count, sample->end);
}

struct lanes;
struct lane;

enum lanes_use { LANES_FOR_CPU, LANES_FOR_EVENTS, LANES_USE_COUNT };

/* Wakes the reader. Start from {0}. */
struct lanes_bell {
    _Atomic uint32_t rung; /* A futex. */
};

/* `bell` must outlive the lanes. */
MUST_CHECK struct lanes *lanes_create(uint32_t max_ids, struct lanes_bell *bell, struct error *err);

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
SIGNAL_SAFE void lane_commit(struct lane *lane, struct sample *sample, const struct stack *stack,
                             size_t payload_bytes);

SIGNAL_SAFE void lanes_count_lost(struct lanes *lanes, uint64_t samples);

/* How far the reader is behind: the lanes that are more than half full, beyond a few. */
SIGNAL_SAFE unsigned lanes_backlog(const struct lanes *lanes);

/* The rest is for the one reader. */

void lanes_drain(struct lanes *lanes, void (*consume)(void *context, const struct sample *sample),
                 void *context);

/* Writers ring when a lane is half full or the sites are crowded. */
void lanes_bell_wait(struct lanes_bell *bell, int64_t timeout_ns);
SIGNAL_SAFE void lanes_bell_ring(struct lanes_bell *bell);

/* Makes writers use these sites, and waits until none uses the earlier ones. */
void lanes_set_sites(struct lanes *lanes, struct sites *sites);

struct lanes_totals {
    uint64_t lost;
    int64_t spent_ns;
    size_t memory_bytes;
};

struct lanes_totals lanes_totals(const struct lanes *lanes);

#endif
