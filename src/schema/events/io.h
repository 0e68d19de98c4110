#ifndef IJEN_SCHEMA_EVENTS_IO_H
#define IJEN_SCHEMA_EVENTS_IO_H

#include "schema/catalog.h"

struct io_payload {
    const char *kind;
    const char *op;
    const char *target;
    int64_t ops; /* 0 for a wait that is part of an operation which is counted elsewhere. */
    int64_t bytes;
    int64_t time_ns;
};

/* One slow call, and the sum of many fast ones. */
extern const struct event_type IO_OPERATION, IO_SUMMARY;

#endif
