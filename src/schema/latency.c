#include "schema/latency.h"

#include <stdlib.h>

int64_t latency_start_ns(uint32_t bucket) {
    if (bucket < LATENCY_STEPS)
        return bucket;
    return (int64_t)(LATENCY_STEPS + bucket % LATENCY_STEPS) << (bucket / LATENCY_STEPS - 1);
}

void latency_write(const uint32_t counts[LATENCY_BUCKETS], struct buffer *text) {
    for (uint32_t bucket = 0, next = 0; bucket < LATENCY_BUCKETS; bucket++) {
        if (counts[bucket] == 0)
            continue;
        if (bucket > next)
            buffer_printf(text, "+%u ", bucket - next);
        buffer_printf(text, "%u ", counts[bucket]);
        next = bucket + 1;
    }
}

void latency_read(const char *text, double counts[LATENCY_BUCKETS]) {
    for (uint64_t bucket = 0; bucket < LATENCY_BUCKETS;) {
        char *end;
        int64_t number = strtoll(text, &end, 10);
        if (end == text || number < 0)
            return;
        if (*text == '+')
            bucket += (uint64_t)number;
        else
            counts[bucket++] += (double)number;
        text = end + (*end == ' ');
    }
}

int64_t latency_quantile_ns(const double counts[LATENCY_BUCKETS], double share) {
    double total = 0;
    for (uint32_t bucket = 0; bucket < LATENCY_BUCKETS; bucket++)
        total += counts[bucket];
    double rank = total * share;
    for (uint32_t bucket = 0; bucket < LATENCY_BUCKETS; bucket++) {
        if (counts[bucket] > 0 && rank <= counts[bucket]) {
            int64_t start_ns = latency_start_ns(bucket);
            double width_ns = (double)(latency_start_ns(bucket + 1) - start_ns);
            return start_ns + (int64_t)(width_ns * (rank + 0.5) / (counts[bucket] + 1));
        }
        rank -= counts[bucket];
    }
    return -1;
}
