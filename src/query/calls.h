/* Each method's counted calls and their times, from ijen's probes or from JDK 25's method timing.
 * Start from {0}. */
#ifndef IJEN_QUERY_CALLS_H
#define IJEN_QUERY_CALLS_H

#include "query/query.h"

struct duration_bucket {
    double ns, calls;
};

struct method_calls {
    bool is_known;
    bool is_estimated;
    bool lacks_durations;
    double calls;
    /* NaN when it was not measured. */
    double total_ns, self_ns, max_ns, overhead_ns;
    ARRAY(struct duration_bucket) durations; /* Ascending. */
    const char *why_left_alone;              /* Or NULL. */
};

struct calls {
    ARRAY(struct method_calls) methods; /* By their numbers in the model. */
    bool has_counts;
    bool is_cpu_time;
    double probes_ns; /* What the probes took in all. */
};

/* The counts are sums over all threads and stacks. Whether they still go with the samples that the
 * selection takes. */
bool calls_fit_samples(const struct query *query);

/* The caller frees them either way. */
MUST_CHECK bool query_calls(struct query *query, struct calls *calls, struct error *err);
void calls_free(struct calls *calls);

/* NaN for a method that was not counted. */
double calls_count(const struct calls *calls, uint32_t method);

/* The duration that this share of the calls do not exceed, or NaN. */
double calls_percentile(const struct method_calls *method, double share);

#endif
