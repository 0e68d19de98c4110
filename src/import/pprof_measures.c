#include "import/pprof_measures.h"

#include "base/pattern.h"
#include "model/profile.h"

static const struct {
    const char *name;
    enum unit unit;
    double scale;
} UNITS[] = {
    {"nanoseconds", UNIT_NANOSECONDS, 1},    {"ns", UNIT_NANOSECONDS, 1},
    {"microseconds", UNIT_NANOSECONDS, 1e3}, {"milliseconds", UNIT_NANOSECONDS, 1e6},
    {"seconds", UNIT_NANOSECONDS, 1e9},      {"bytes", UNIT_BYTES, 1},
};

/* The names that Go, Pyroscope and async-profiler use. Any other is a profile of its own. */
static const struct {
    const char *pattern;
    const char *profile;
} PROFILE_NAMES[] = {
    {"cpu*", "cpu"},     {"wall*", "wall"}, {"alloc*", "alloc"},
    {"inuse_*", "live"}, {"delay", "lock"}, {"malloc", "nativemem"},
};

static struct pprof_measure measure_of(const Pprof__Profile *profile,
                                       const Pprof__ValueType *type) {
    struct pprof_measure measure = {pprof_string(profile, type->type), .scale = 1, .companion = -1};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (strcmp(UNITS[i].name, pprof_string(profile, type->unit)) == 0) {
            measure.unit = UNITS[i].unit;
            measure.scale = UNITS[i].scale;
        }
    }
    measure.profile = measure.type;
    for (size_t i = 0; i < COUNT_OF(PROFILE_NAMES); i++) {
        if (pattern_matches(PROFILE_NAMES[i].pattern, measure.type) &&
            profile_named(PROFILE_NAMES[i].profile)->unit == measure.unit)
            measure.profile = PROFILE_NAMES[i].profile;
    }
    return measure;
}

/* The stated period, unless some sample weighs less: Pyroscope states a second whatever it was.
 * Then, times that are all multiples of an interval were sampled at that interval. */
static double interval_of(const Pprof__Profile *profile, size_t index, double period) {
    uint64_t divisor = 0;
    for (size_t i = 0; i < profile->n_sample; i++) {
        int64_t value = profile->sample[i]->value[index];
        if (value > 0 && (double)value < period)
            period = 0;
        for (uint64_t other = value > 0 ? (uint64_t)value : 0; other != 0;) {
            uint64_t remainder = divisor % other;
            divisor = other;
            other = remainder;
        }
    }
    return period > 0 ? period : (double)divisor;
}

static void fit_to_timer(const Pprof__Profile *profile, struct pprof_measure *measure) {
    struct pprof_measure period = {.profile = ""};
    if (profile->period_type && profile->period > 1)
        period = measure_of(profile, profile->period_type);
    double period_ns = period.unit == UNIT_NANOSECONDS ? (double)profile->period * period.scale : 0;
    const struct profile *known = profile_named(measure->profile);
    bool is_sampled = known && known->is_sampled;

    if (measure->unit == UNIT_NONE && (is_sampled || text_starts_with(measure->type, "sample"))) {
        bool is_wall = period_ns > 0 && strcmp(period.profile, "wall") == 0;
        measure->profile = is_sampled ? measure->profile : is_wall ? "wall" : "cpu";
        measure->unit = period_ns > 0 ? UNIT_NANOSECONDS : UNIT_NONE;
        measure->scale = period_ns > 0 ? period_ns : 1;
    } else if (measure->unit != UNIT_NONE) {
        if (is_sampled && measure->companion < 0)
            measure->per_sample = interval_of(profile, measure->weight, period_ns / measure->scale);
        return;
    }
    measure->per_sample = 1;
}

size_t pprof_find_measures(const Pprof__Profile *profile,
                           struct pprof_measure measures[PPROF_MAX_VALUES]) {
    size_t count = 0;
    for (size_t i = 0; i < profile->n_sample_type; i++) {
        struct pprof_measure measure = measure_of(profile, profile->sample_type[i]);
        measure.weight = i;
        /* By custom a count comes just before what it counts: samples, cpu; objects, space. */
        if (measure.unit != UNIT_NONE && count > 0 && measures[count - 1].unit == UNIT_NONE)
            measure.companion = (int)measures[--count].weight;
        measures[count++] = measure;
    }
    for (size_t i = 0; i < count; i++)
        fit_to_timer(profile, &measures[i]);
    return count;
}
