#include "query/noise.h"

#include <math.h>

/* Bonferroni's bound, found by bisection on the normal distribution's two tails. */
double noise_z_for(double tests, double odds) {
    double chance = 1 / (odds * fmax(tests, 1));
    double low = 0;
    double high = 40;
    for (int step = 0; step < 50; step++) {
        double z = (low + high) / 2;
        *(erfc(z / M_SQRT2) > chance ? &low : &high) = z;
    }
    return high;
}

/* A count varies in proportion to itself. So does a share, but less as it nears the whole. */
static double spread(const struct noise_model *model, double value) {
    return model->is_bounded ? fmax(value * (1 - value), 0) : value;
}

double noise_drift_of(const struct noise_model *model, const double *kind_shares) {
    double least = model->drifts[FRAME_COMPILED];
    double most = least;
    double drift = least;
    for (enum frame_kind kind = 0; kind < FRAME_KIND_COUNT; kind++) {
        drift += kind_shares[kind] * (model->drifts[kind] - least);
        most = fmax(most, model->drifts[kind]);
    }
    return fmin(drift, most);
}

struct change noise_between(const struct noise_model *model, const struct estimate *sides,
                            double drift) {
    double value[SIDE_COUNT];
    double grain[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        double own = sides[side].weight > 0 ? sides[side].variance / sides[side].weight : 0;
        value[side] = sides[side].weight * model->scale[side];
        grain[side] = fmax(model->grain[side], own * model->scale[side]);
    }
    /* The two usual tests of a difference of proportions. With few samples each can overstate:
     * the pooled one a lone sample in the shorter recording, the other an absence from it. */
    double pooled = (value[0] * grain[1] + value[1] * grain[0]) / (grain[0] + grain[1]);
    double variance = fmax(spread(model, pooled) * (grain[0] + grain[1]),
                           spread(model, value[0]) * grain[0] + spread(model, value[1]) * grain[1]);
    double squared =
        model->z * model->z * variance + drift * drift * spread(model, (value[0] + value[1]) / 2);
    return (struct change){value[0], value[1], sqrt(squared)};
}

enum verdict change_verdict(struct change change) {
    /* The margin keeps rounding from making a change of nothing count. */
    if (fabs(change.after - change.before) <= change.noise + 1e-9)
        return VERDICT_SAME;
    if (change.after > change.before)
        return change.before > 0 ? VERDICT_GREW : VERDICT_NEW;
    return change.after > 0 ? VERDICT_SHRANK : VERDICT_GONE;
}
