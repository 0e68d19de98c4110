/* Sums the events that differ only in time and in their summed fields. The recorder's thread only.
 * Start from {0}. */
#ifndef IJEN_AGENT_RECORDER_MERGING_H
#define IJEN_AGENT_RECORDER_MERGING_H

#include "agent/recorder/kept.h"
#include "base/map.h"

enum { MERGING_MAX_SUMS = 4096 };

struct merging {
    struct map by_key; /* To an index, plus 1. */
    size_t count;
    struct merged {
        struct emission event;
        struct kept_stack *stack;
    } * sums[MERGING_MAX_SUMS];
};

/* Copies the event or adds it to its like. False when there is no room. `stack` may be NULL. */
MUST_CHECK bool merging_add(struct merging *merging, const struct emission *event,
                            struct kept_stack *stack);

/* Forgets the sums, and frees their memory. */
void merging_clear(struct merging *merging);

#endif
