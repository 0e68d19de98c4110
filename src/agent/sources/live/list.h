/* Writes what a census holds as one list (schema/events/live.h). The recorder's thread only. */
#ifndef IJEN_AGENT_SOURCES_LIVE_LIST_H
#define IJEN_AGENT_SOURCES_LIVE_LIST_H

#include "agent/recorder/sink.h"
#include "agent/sources/live/census.h"

/* Objects of one class and stack become one event. Beyond about `max_events` the lightest are drawn
 * for, and weigh more. Returns an estimate of the bytes written. */
size_t list_write(struct sink *sink, const struct census *census, size_t max_events);

#endif
