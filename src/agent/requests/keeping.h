/* Decides which single requests the file gets.
 *
 * While there is credit, all. Beyond that, requests are sampled in strata: by endpoint, by failing,
 * and by the power of two of their duration. Each stratum gets the same share, so what is rare, and
 * that is what is slow or fails, is all kept, and only crowds are thinned. Slow and failed requests
 * have credit of their own. */
#ifndef IJEN_AGENT_REQUESTS_KEEPING_H
#define IJEN_AGENT_REQUESTS_KEEPING_H

#include "agent/requests/endpoints.h"

/* While the gate is closed. */
void keeping_open(double requests_per_second);

/* Any thread. How many requests this one is to stand for; 0 leaves it out. */
uint32_t keeping_draw(struct endpoint *endpoint, uint64_t serial, int64_t duration_ns, bool failed);

/* For the recorder's thread, at each flush. */
void keeping_review(int64_t elapsed_ns);

#endif
