/* Native memory that was allocated and not freed before the recording ended, by site. */
#ifndef IJEN_VIEWS_UNFREED_H
#define IJEN_VIEWS_UNFREED_H

#include "model/site.h"
#include "query/query.h"

/* Start from {0}. */
struct unfreed {
    bool is_measured;    /* False when the recorder did not follow frees. */
    ARRAY(double) bytes; /* By the site's method. */
};

/* After a pass over the allocations. The selection applies to those: a free counts whenever and
 * wherever it happened. */
MUST_CHECK bool unfreed_find(struct query *query, struct site_finder *sites,
                             struct unfreed *unfreed, struct error *err);

/* NaN when it was not measured. */
double unfreed_at(const struct unfreed *unfreed, uint32_t site);

void unfreed_free(struct unfreed *unfreed);

#endif
