/* The events of the `alloc` source. */
#ifndef IJEN_SCHEMA_EVENTS_ALLOC_H
#define IJEN_SCHEMA_EVENTS_ALLOC_H

#include "schema/catalog.h"

extern const struct event_type ALLOC_SAMPLE;

struct alloc_payload {
    const char *object_class;
    int64_t bytes;
    double objects;
    int64_t samples;
};

#endif
