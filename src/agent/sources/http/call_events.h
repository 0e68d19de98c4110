/* Gets every call into the file within the source's share of it: singly while there is room, and
 * else in a sum for its endpoint. The recorder's thread only, but for the start and the release. */
#ifndef IJEN_AGENT_SOURCES_HTTP_CALL_EVENTS_H
#define IJEN_AGENT_SOURCES_HTTP_CALL_EVENTS_H

#include "agent/recorder/sink.h"
#include "schema/events/http.h"

enum { CALL_TARGET_BYTES = 344 };

void call_events_start(int64_t bytes_per_second);

/* `given` is an HTTP_CALL. The stack is borrowed, and may be NULL. */
void call_events_write(struct sink *sink, const struct emission *given, struct kept_stack *stack);

/* At each flush. */
void call_events_flush(void);

void call_events_release(void);

#endif
