/* --during: the stretches of time in which a thread was in a slow call of some method. */
#ifndef IJEN_QUERY_DURING_H
#define IJEN_QUERY_DURING_H

#include "query/query.h"

/* Reads them, if the selection asks for that. */
MUST_CHECK bool during_prepare(struct query *query, struct error *err);

/* True for everything without --during. */
bool during_keeps(const struct query *query, uint32_t thread, int64_t time_ns);

#endif
