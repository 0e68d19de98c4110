#ifndef IJEN_SCHEMA_EVENTS_HTTP_H
#define IJEN_SCHEMA_EVENTS_HTTP_H

#include "schema/catalog.h"

/* A target that stands for any number of others ends in this. */
#define HTTP_OTHER "(other)"

struct http_call_payload {
    const char *target; /* "GET stock:8080/items/{id}" */
    int64_t status;     /* 0 when no reply came. */
    int64_t calls;
    int64_t errors; /* No reply, or a status from 500 on. */
    int64_t time_ns;
};

/* A call of another service, with its stack and its request; under load, a sum of such calls for
 * their endpoint. It feeds the profile `downstream`. */
extern const struct event_type HTTP_CALL;

#endif
