/* The states of threads as users name them, and as recorders spell them. */
#ifndef IJEN_QUERY_STATES_H
#define IJEN_QUERY_STATES_H

#include "query/query.h"
#include "schema/event.h"

extern const char *const STATE_WORDS[THREAD_STATE_COUNT];

/* Words separated by commas, as a bit for each state. */
MUST_CHECK bool states_parse(const char *list, unsigned *states, struct error *err);

/* What a sample's `state` means; THREAD_STATE_COUNT when it has none, or one that is not known. */
enum thread_state states_of(struct query *query, uint32_t name);

/* What has no state passes. */
static inline bool states_are_selected(const struct query *query, enum thread_state state) {
    return !query->states || state == THREAD_STATE_COUNT || query->states >> state & 1;
}

#endif
