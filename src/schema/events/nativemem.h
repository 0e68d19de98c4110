#ifndef IJEN_SCHEMA_EVENTS_NATIVEMEM_H
#define IJEN_SCHEMA_EVENTS_NATIVEMEM_H

#include "schema/catalog.h"

struct nativemem_payload {
    int64_t bytes;
    int64_t samples;
};

extern const struct event_type NATIVE_ALLOCATION;

/* A row of a list of all that is unfreed so far. The rows of one list have the same time, and a
 * later list replaces it. A list of nothing has one row, of 0 bytes. */
extern const struct event_type NATIVE_UNFREED;

#endif
