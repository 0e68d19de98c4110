/* The event of the `exceptions` source. */
#ifndef IJEN_SCHEMA_EVENTS_EXCEPTIONS_H
#define IJEN_SCHEMA_EVENTS_EXCEPTIONS_H

#include "schema/event.h"

struct exceptions_payload {
    const char *thrown_class;
    int64_t count;
};

/* A class's counts add up to exactly how many of it were made. */
extern const struct event_type EXCEPTIONS_MADE;

#endif
