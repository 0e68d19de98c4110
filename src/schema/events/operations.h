/* Operations that are counted exactly and written singly at a bounded rate (docs/operations.md). */
#ifndef IJEN_SCHEMA_EVENTS_OPERATIONS_H
#define IJEN_SCHEMA_EVENTS_OPERATIONS_H

#include "schema/catalog.h"

/* Each kind has fields for only some of these, and its own names for them. */
struct operation_payload {
    const char *op;
    const char *target;
    const char *outcome;
    int64_t count;
    int64_t amount;
    int64_t time_ns;
};

/* An operation is in exactly one event of the two. */
struct operation_types {
    struct event_type single;
    struct event_type summary;
};

extern const struct operation_types JMS_TYPES, JNDI_TYPES, DIRECTORY_TYPES, PROCESS_TYPES;

/* A span of the API that was opened inside a request. */
extern const struct operation_types STEP_TYPES;

/* The application's own events have types that are made as they come, all of this profile. The
 * summary counts those that were left out. */
#define CUSTOM_PROFILE "custom"
extern const struct event_type CUSTOM_SUMMARY;

/* For event_type.hides_frame: the classes of ijen.jar. */
bool is_api_frame(struct bytes owner, struct bytes name);

#endif
