/* Requests, as a recording has them (docs/requests.md, docs/format.md). */
#ifndef IJEN_SCHEMA_EVENTS_REQUEST_H
#define IJEN_SCHEMA_EVENTS_REQUEST_H

#include "schema/catalog.h"

/* An event's `context` is a request's id above an endpoint's key. The id is 0 when that request was
 * not kept. The key is 0 when the endpoint was not known yet, and the request's own event then has
 * it. A key is made from the endpoint's name, so it means the same in every file. */
enum { CONTEXT_KEY_BITS = 21 };

static inline uint64_t context_request_id(uint64_t context) {
    return context >> CONTEXT_KEY_BITS;
}

static inline uint32_t context_endpoint_key(uint64_t context) {
    return (uint32_t)context & ((1U << CONTEXT_KEY_BITS) - 1);
}

/* What is summed for each request and each endpoint. */
enum request_sum {
    /* Probes add these: each is a time, and the next is how many times. Requests.java has the same
     * numbers. */
    SUM_SQL_NS, /* In statements, commits and fetching rows. */
    SUM_SQL_CALLS,
    SUM_CONNECTION_NS, /* Getting a connection from a pool. */
    SUM_CONNECTIONS,
    SUM_DOWNSTREAM_NS, /* Calling other services. */
    SUM_DOWNSTREAM_CALLS,
    SUM_QUEUE_NS, /* Its tasks waiting for a thread. */
    SUM_TASKS,
    /* These are of the profiles of the same names, before those are thinned out. */
    SUM_CPU_NS,
    SUM_LOCK_NS,
    SUM_IO_NS,
    SUM_ALLOC_BYTES,
    REQUEST_SUM_COUNT
};

struct request_sum_name {
    const char *field;
    const char *column;
    enum source_id source; /* Without it, the sum is not measured. */
    enum unit unit;
};

extern const struct request_sum_name REQUEST_SUMS[REQUEST_SUM_COUNT];

/* Names the key in its context. A chunk has one for each key that it uses. */
extern const struct event_type ENDPOINT_EVENT;

struct endpoint_payload {
    const char *endpoint;
    const char *sums; /* The fields that were measured, each followed by a space. */
};

/* All the requests to one endpoint that ended in a period. Exact at any rate. */
extern const struct event_type ENDPOINT_TOTALS_EVENT;

struct endpoint_totals_payload {
    const char *endpoint;
    int64_t requests;
    int64_t errors;
    int64_t total_ns;
    int64_t max_ns;
    const char *latencies; /* schema/latency.h */
    int64_t sums[REQUEST_SUM_COUNT];
};

/* One request. */
extern const struct event_type REQUEST_EVENT;

#define OUTCOME_OK "ok"
#define OUTCOME_FAILED "failed"
#define OUTCOME_RUNNING "running" /* In no totals yet. A later event may tell of its end. */
#define OUTCOME_ABANDONED                                                                          \
    "abandoned" /* Too many were running, and it was not followed further.                         \
                 */

struct request_payload {
    const char *endpoint;
    const char *outcome;
    int64_t status;     /* 0 for none. */
    int64_t stands_for; /* How many requests, itself included. 0 while it is running. */
    const char *trace_id;
    const char *labels; /* "key=value", one a line. */
    int64_t sums[REQUEST_SUM_COUNT];
};

#endif
