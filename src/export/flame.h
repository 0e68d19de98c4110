/* The stacks of a flame graph, gathered within a bounded size. Start from {0}.
 *
 * It holds the two sides of a diff, or one profile as SIDE_BEFORE. When it outgrows its limit it
 * thins its samples: a light one is either dropped or made heavier by the odds against its being
 * kept. Unlike cutting off narrow branches, that leaves every figure unbiased in every way of
 * looking at it: reversed, by thread, by line or searched. The same samples in the same order thin
 * alike. */
#ifndef IJEN_EXPORT_FLAME_H
#define IJEN_EXPORT_FLAME_H

#include "model/stacks.h"
#include "query/noise.h"

/* In stack nodes plus entries. It keeps a page to a few megabytes. */
enum { FLAME_DEFAULT_LIMIT = 1500 * 1000 };

/* What one thread spent in one stack. */
struct flame_entry {
    uint32_t node;
    uint32_t thread;
    struct estimate sides[SIDE_COUNT];
};

/* Keeps one lighter sample for each `threshold` of their weight, at a random point in it. */
struct flame_sieve {
    double threshold; /* 0 until the side is thinned. */
    double passed;    /* Weight seen in the current span. */
    double pick;      /* The point in it at which a sample is kept. */
    uint64_t draws;
};

struct flame {
    size_t limit; /* 0 for the default. */
    /* The part of all samples that has been added, if known, else 0. It saves thinning again. */
    double share_seen;
    struct stack_table stacks;
    ARRAY(struct flame_entry) entries;
    struct map entry_by_place;
    struct flame_sieve sieves[SIDE_COUNT];
};

/* A sample whose weight is not above 0 has no width, and is left out. */
void flame_add(struct flame *flame, enum side side, const struct sample *sample);

/* The same in two steps, for a caller that would rather not find the stack of a sample that is
 * dropped. The first needs none, and gives the cost to keep: of weight 0 for none. */
struct estimate flame_sift(struct flame *flame, enum side side, const struct sample *sample);
void flame_keep(struct flame *flame, enum side side, const struct sample *sample,
                struct estimate cost);

static inline bool flame_is_thinned(const struct flame *flame) {
    return flame->sieves[SIDE_BEFORE].threshold > 0 || flame->sieves[SIDE_AFTER].threshold > 0;
}

/* A depth-first walk. Each step goes back `returns` frames along the last entry's stack, and then
 * down to the next entry's, whose first `shared` frames are therefore the last one's. */
struct flame_step {
    const struct flame_entry *entry;
    struct stack stack;
    uint32_t returns;
    uint32_t shared;
};

void flame_walk(const struct flame *flame, void (*visit)(void *state, const struct flame_step *),
                void *state);

void flame_free(struct flame *flame);

#endif
