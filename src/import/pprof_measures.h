/* Which of ijen's profiles each value of a pprof sample belongs to. */
#ifndef IJEN_IMPORT_PPROF_MEASURES_H
#define IJEN_IMPORT_PPROF_MEASURES_H

#include "base/units.h"
#include "proto/pprof.pb-c.h"

enum { PPROF_MAX_VALUES = 64 };

struct pprof_measure {
    const char *type; /* As the file names it. */
    const char *profile;
    size_t weight;  /* Its index in Sample.value. */
    double scale;   /* From that value to the unit. */
    enum unit unit; /* UNIT_NONE: the value is a plain count. */
    int companion;  /* The index of the value that counts what `weight` weighs, or -1. */
    /* Without a companion: how much of the stored value one sample is; 0 if a sample is one. */
    double per_sample;
};

/* "" for an index that is out of range. */
static inline const char *pprof_string(const Pprof__Profile *profile, int64_t index) {
    return (uint64_t)index < profile->n_string_table ? profile->string_table[index] : "";
}

/* The profile has at most PPROF_MAX_VALUES types, and each sample a value for each. Returns the
 * number of measures. */
size_t pprof_find_measures(const Pprof__Profile *profile,
                           struct pprof_measure measures[PPROF_MAX_VALUES]);

#endif
