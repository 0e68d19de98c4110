/* From the handle in an event to the context in the file. For the recorder's thread. */
#ifndef IJEN_AGENT_REQUESTS_CONTEXTS_H
#define IJEN_AGENT_REQUESTS_CONTEXTS_H

#include "agent/recorder/emission.h"
#include "schema/events/request.h"
#include "schema/plan.h"

/* For the session thread, before any request. */
void contexts_prepare(const struct plan *plan);

/* Adds the event's weight to its request and its endpoint. Once, before it is summed or thinned. */
void contexts_count(const struct emission *event);

/* The handle with all that is known by now, so that it can be kept for long. For a request that the
 * file does not get, it is the endpoint alone, and with `drops_request` whenever that is known. */
uint64_t contexts_settle(uint64_t handle, bool drops_request);

/* What to write. Where this chunk has yet to name the endpoint, *naming is the event for that. */
uint64_t contexts_for_file(uint64_t handle, uint32_t chunk, struct endpoint_payload *naming);

/* The same with the id as it is, for the request's own event. */
#define CONTEXT_AS_GIVEN (UINT64_C(1) << 63)

#endif
