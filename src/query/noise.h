/* How far two measurements of the same program can lie apart by chance.
 *
 * web/flame/diff.ts has noise_between too, because the page regroups the samples by itself. */
#ifndef IJEN_QUERY_NOISE_H
#define IJEN_QUERY_NOISE_H

#include "model/sample.h"

enum side { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT };

/* A sum of sampled weights. */
struct estimate {
    double weight;
    double count;
    double variance; /* Of the weight. */
};

/* Observations arrive at random, so each adds the square of its weight to the variance. Repeats
 * of one observation make it heavier, not more numerous. */
static inline struct estimate estimate_of(const struct sample *sample) {
    double each = sample->observations > 1 ? sample->weight / sample->observations : sample->weight;
    return (struct estimate){sample->weight, sample->count, sample->weight * each};
}

static inline void estimate_add(struct estimate *sum, struct estimate more) {
    sum->weight += more.weight;
    sum->count += more.count;
    sum->variance += more.variance;
}

/* Such code differs most between runs: the JIT reaches it at another time or inlines it another
 * way, and once inlined its instructions mingle with its caller's. */
static inline bool kind_is_unsettled(enum frame_kind kind) {
    return kind == FRAME_INLINED || kind == FRAME_C1 || kind == FRAME_INTERPRETED;
}

struct noise_model {
    double z; /* How many standard deviations of sampling noise a change must exceed. */
    /* Runs of any length differ by a drift times the square root of the value. */
    double drift, unsettled_drift;
    bool is_bounded;          /* Values are shares of their own recording, so at most 1. */
    double scale[SIDE_COUNT]; /* From a weight to a normalised value. */
    double grain[SIDE_COUNT]; /* The normalised value of a typical observation. */
};

/* The z at which `tests` comparisons of equal things raise a false alarm once in `odds` times. */
double noise_z_for(double tests, double odds);

struct change {
    double before, after; /* Normalised. */
    double noise;         /* The most that they would differ by chance. */
};

/* There is an estimate for each side. `unsettled` is that code's share of the cost, 0 to 1. */
struct change noise_between(const struct noise_model *model, const struct estimate *sides,
                            double unsettled);

enum verdict { VERDICT_NEW, VERDICT_GREW, VERDICT_SAME, VERDICT_SHRANK, VERDICT_GONE };

/* VERDICT_SAME unless the change exceeds the noise. */
enum verdict change_verdict(struct change change);

#endif
