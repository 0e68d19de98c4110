/* Which of a thread's allocations are sampled, and what each then weighs.
 *
 * All that the thread allocates is one stream of bytes, cut into stretches of one interval. Each
 * stretch has one point, at random, and the object that covers it stands for the stretch. So an
 * object's expected weight is its size, whatever the pattern of allocation and however the interval
 * changes, and a thread's total is right to within an interval. */
#ifndef IJEN_AGENT_SOURCES_ALLOC_POINTS_H
#define IJEN_AGENT_SOURCES_ALLOC_POINTS_H

#include "base/base.h"

/* Start from {0}, with `random` seeded. */
struct points {
    uint64_t next; /* A place in the stream. */
    uint64_t stretch_end;
    uint64_t stretch_bytes; /* 0 until the stream is first seen. */
    uint64_t seen; /* How far it is known. Set it beforehand to count from there as missed. */
    uint64_t random;
};

struct points_hit {
    uint64_t bytes; /* What the object stands for; 0 when it is not sampled. */
    /* What went by before it with no report of the objects on its points. */
    uint64_t missed_bytes;
    /* The first object ends a TLAB that had no points, and is a fair pick from what was missed. */
    bool is_first;
};

/* Moves past an object. Those that cover no point need not be reported. */
struct points_hit points_pass(struct points *points, uint64_t start, uint64_t size,
                              uint64_t interval);

/* How much can be allocated from here on without covering a point. */
static inline uint64_t points_distance(const struct points *points, uint64_t place) {
    return points->stretch_bytes && points->next > place ? points->next - place : 0;
}

#endif
