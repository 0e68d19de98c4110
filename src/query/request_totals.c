#include "query/request_totals.h"

#include <math.h>

struct ranked {
    uint32_t endpoint;
    uint32_t index;
    int64_t duration_ns;
};

static int by_endpoint_and_duration(const void *left, const void *right) {
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->endpoint != b->endpoint)
        return a->endpoint < b->endpoint ? -1 : 1;
    if (a->duration_ns != b->duration_ns)
        return a->duration_ns < b->duration_ns ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void list_selected(struct request_index *index) {
    ARRAY(struct ranked) ranks = {0};
    for (uint32_t i = 0; i < index->requests.count; i++) {
        const struct request_record *request = &index->requests.items[i];
        if (request->is_selected)
            ARRAY_PUSH(ranks, (struct ranked){request->endpoint, i, request->duration_ns});
    }
    if (ranks.count > 0)
        qsort(ranks.items, ranks.count, sizeof *ranks.items, by_endpoint_and_duration);
    for (size_t i = 0; i < ranks.count; i++) {
        struct endpoint_record *endpoint = &index->endpoints.items[ranks.items[i].endpoint];
        if (endpoint->request_count++ == 0)
            endpoint->first_request = i;
        ARRAY_PUSH(index->selected, ranks.items[i].index);
    }
    free(ranks.items);
}

static int64_t quantile_of_singles(const struct request_index *index,
                                   const struct endpoint_record *endpoint, double share) {
    double rank = endpoint->totals.requests * share;
    for (size_t i = 0; i < endpoint->request_count; i++) {
        const struct request_record *request =
            requests_selected(index, endpoint->first_request + i);
        rank -= (double)request->stands_for;
        if (request->stands_for > 0 && rank <= 1e-9)
            return request->duration_ns;
    }
    return -1;
}

static int64_t quantile(const struct request_index *index, const struct endpoint_record *endpoint,
                        bool has_singles, double share) {
    if (has_singles || !endpoint->latencies)
        return quantile_of_singles(index, endpoint, share);
    int64_t ns = latency_quantile_ns(endpoint->latencies, share);
    return ns < endpoint->totals.max_ns ? ns : endpoint->totals.max_ns;
}

static void finish_endpoint(const struct request_index *index, struct endpoint_record *endpoint,
                            bool from_singles) {
    struct request_totals *totals = &endpoint->totals;
    /* As when the JVM was killed before it wrote its first totals. */
    from_singles |= !endpoint->latencies;
    double ended = 0;
    for (size_t i = 0; i < endpoint->request_count; i++) {
        const struct request_record *request =
            requests_selected(index, endpoint->first_request + i);
        double weight = request->is_running ? 1 : (double)request->stands_for;
        totals->running += request->is_running;
        ended += !request->is_running;
        endpoint->is_estimated |= from_singles && request->stands_for > 1;
        for (size_t sum = 0; (from_singles || request->is_running) && sum < REQUEST_SUM_COUNT;
             sum++)
            totals->sums[sum] += weight * (double)request->sums[sum];
        if (!from_singles || request->is_running)
            continue;
        totals->requests += weight;
        totals->errors += request->has_failed ? weight : 0;
        totals->total_ns += weight * (double)request->duration_ns;
        totals->max_ns = request->duration_ns;
    }
    bool has_singles = from_singles || ended == totals->requests;
    totals->p50_ns = quantile(index, endpoint, has_singles, 0.5);
    totals->p99_ns = quantile(index, endpoint, has_singles, 0.99);
    for (size_t sum = 0; sum < REQUEST_SUM_COUNT; sum++)
        totals->sums[sum] = endpoint->measured >> sum & 1 ? totals->sums[sum] : NAN;
}

void request_totals_finish(struct request_index *index, bool from_singles) {
    list_selected(index);
    for (size_t i = 0; i < index->endpoints.count; i++)
        finish_endpoint(index, &index->endpoints.items[i], from_singles);
}
