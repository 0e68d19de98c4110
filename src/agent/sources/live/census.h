/* The sampled objects that have not been collected. The recorder's thread only.
 *
 * An object counts as alive once a collection that could have freed it has not. Until then it waits
 * in a pool of its own, so that no storm of garbage can crowd out what has survived. A pool that is
 * full is thinned at random, lightest first, and the weight of what stays is raised. */
#ifndef IJEN_AGENT_SOURCES_LIVE_CENSUS_H
#define IJEN_AGENT_SOURCES_LIVE_CENSUS_H

#include "agent/recorder/kept.h"
#include "agent/sources/live/watch.h"

enum { CENSUS_POOL_SIZE = 4096 };

struct census_object {
    struct watch watch;
    struct kept_stack *stack;
    char *object_class; /* Or NULL. */
    uint64_t size;
    int64_t born_ns;
    uint64_t context;
};

struct census_pool {
    size_t count;
    struct census_object items[CENSUS_POOL_SIZE];
};

struct census {
    /* The caller sets these, and leaves the rest 0. */
    bool is_concurrent;
    int64_t start_ns;
    uint32_t swept_pauses;
    uint64_t random;

    int64_t collected_ns; /* When the last collection began; 0 before the first. */
    int64_t whole_ns;     /* The same of one that looked at the whole heap. */
    struct census_pool waiting, alive;
};

/* Takes over the watch, the stack and the name. */
void census_add(struct census *census, const struct census_object *object);

/* Takes account of the collections since the last call. */
void census_sweep(struct census *census);

/* Ends every watch. The stacks are left to the recorder. */
void census_clear(struct census *census);

/* The weight below which items must be thinned for about `wanted` of them to stay. Each has a
 * double `stride` bytes after the last one's. */
double census_threshold(const double *first_weight, size_t stride, size_t count, size_t wanted);

#endif
