/* The selected calls of other services, summed by target, endpoint and site.
 *
 *     struct downstream downstream = {0};
 *     bool ok = downstream_load(query, &downstream, err);
 *     ...
 *     downstream_free(&downstream);
 */
#ifndef IJEN_QUERY_DOWNSTREAM_H
#define IJEN_QUERY_DOWNSTREAM_H

#include "query/requests.h"

/* What it points to belongs to the query. */
struct downstream_record {
    const char *target;                     /* "GET stock:8080/items/{id}" */
    const struct endpoint_record *endpoint; /* NULL outside any request. */
    uint32_t site;                          /* A method of the query's model, or 0. */
    double calls;
    double errors; /* No reply, or a status from 500 on. */
    double time_ns;
    double calls_per_request; /* Over all the endpoint's selected requests; NaN without any. */
};

/* Start from {0}. */
struct downstream {
    ARRAY(struct downstream_record) records; /* The most time first. */
    bool is_present;                         /* Whatever requests or stacks are selected. */
};

/* A pass over the recording. It loads the requests too. The caller frees the result either way. */
MUST_CHECK bool downstream_load(struct query *query, struct downstream *out, struct error *err);
void downstream_free(struct downstream *downstream);

#endif
