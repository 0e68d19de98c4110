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

struct noise_model {
    double z; /* How many standard deviations of sampling noise a change must exceed. */
    /* Runs of any length differ by a drift times the square root of the value. */
    double drifts[FRAME_KIND_COUNT];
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

/* The drift of a cost, from the share of it that is in each kind of code. Shares that add up to
 * more than 1 give at most the greatest drift. */
double noise_drift_of(const struct noise_model *model, const double *kind_shares);

/* There is an estimate for each side. */
struct change noise_between(const struct noise_model *model, const struct estimate *sides,
                            double drift);

enum verdict { VERDICT_NEW, VERDICT_GREW, VERDICT_SAME, VERDICT_SHRANK, VERDICT_GONE };

/* VERDICT_SAME unless the change exceeds the noise. */
enum verdict change_verdict(struct change change);

#endif
