/* A histogram of durations, whose buckets are at most a sixteenth of their value wide.
 *
 * As text it is the counts from bucket 0 on, separated by spaces, where "+N " skips N buckets. */
#ifndef IJEN_SCHEMA_LATENCY_H
#define IJEN_SCHEMA_LATENCY_H

#include "base/buffer.h"

enum {
    LATENCY_STEP_BITS = 4,
    LATENCY_STEPS = 1 << LATENCY_STEP_BITS, /* In each doubling. */
    LATENCY_OCTAVES = 42,                   /* Up to nine hours. */
    LATENCY_BUCKETS = LATENCY_OCTAVES * LATENCY_STEPS,
};

static inline uint32_t latency_bucket(int64_t ns) {
    if (ns < LATENCY_STEPS)
        return ns < 0 ? 0 : (uint32_t)ns;
    uint32_t shift = 63 - LATENCY_STEP_BITS - (uint32_t)__builtin_clzll((uint64_t)ns);
    return (uint32_t)min_u64(shift * LATENCY_STEPS + ((uint64_t)ns >> shift), LATENCY_BUCKETS - 1);
}

/* The shortest duration in the bucket. */
int64_t latency_start_ns(uint32_t bucket);

void latency_write(const uint32_t counts[LATENCY_BUCKETS], struct buffer *text);

/* Adds what the text says, up to the first thing in it that makes no sense. */
void latency_read(const char *text, double counts[LATENCY_BUCKETS]);

/* The duration that this share of the counts, 0 to 1, does not exceed. -1 when there are none. */
int64_t latency_quantile_ns(const double counts[LATENCY_BUCKETS], double share);

#endif
