/* Random numbers for sampling: SplitMix64. The state is the caller's, and any value seeds it. */
#ifndef IJEN_BASE_RANDOM_H
#define IJEN_BASE_RANDOM_H

#include "base/base.h"

SIGNAL_SAFE static inline uint64_t random_next(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* From 0 up to 1. */
SIGNAL_SAFE static inline double random_share(uint64_t *state) {
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

#endif
