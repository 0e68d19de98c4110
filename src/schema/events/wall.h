/* The event of the `wall` source, for platform threads and virtual ones alike. */
#ifndef IJEN_SCHEMA_EVENTS_WALL_H
#define IJEN_SCHEMA_EVENTS_WALL_H

#include "schema/catalog.h"

/* Time that one thread spent in one state, at one stack. */
extern const struct event_type WALL_SAMPLE;

struct wall_sample_payload {
    int64_t wall_ns;
    int64_t samples; /* How many intervals that is. */
    /* For a batch: readers spread it evenly over this long from the event's time. Otherwise 0. */
    int64_t span_ns;
};

#endif
