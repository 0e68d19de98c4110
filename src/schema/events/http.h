#ifndef IJEN_SCHEMA_EVENTS_HTTP_H
#define IJEN_SCHEMA_EVENTS_HTTP_H

#include "schema/catalog.h"

struct http_call_payload {
    const char *target; /* "GET stock:8080/items/{id}" */
    int64_t status;     /* 0 when no reply came. */
    int64_t calls;
    int64_t errors; /* No reply, or a status from 500 on. */
    int64_t time_ns;
};

struct http_totals_payload {
    const char *target;
    int64_t calls;
    int64_t errors;
    int64_t total_ns;
    int64_t max_ns;
};

/* A call of another service, with its stack and its request; under load, a weighted sample. It
 * feeds the profile `downstream`. */
extern const struct event_type HTTP_CALL;

/* The exact sums of one target's calls over a period, with the endpoint as their context. */
extern const struct event_type HTTP_CALL_TOTALS;

#endif
