/* A profile's sums in words. */
#ifndef IJEN_VIEWS_AMOUNT_H
#define IJEN_VIEWS_AMOUNT_H

#include "model/profile.h"

/* As units_format, for a sum that may have a fraction or pass 64 bits. */
struct units_text amount_format(enum unit unit, double value);

/* What the profile counts, in the plural. */
static inline const char *amount_counted(const struct profile *profile) {
    return profile->unit == UNIT_NANOSECONDS && !profile->is_sampled ? "events" : "samples";
}

#endif
