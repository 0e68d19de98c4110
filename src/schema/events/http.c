#include "schema/events/http.h"

const struct event_type HTTP_CALL = {
    .name = "ijen.HttpCall",
    .label = "HTTP Call",
    .category = "Requests",
    .profile = "downstream",
    .header = EVENT_LASTING,
    .fields =
        LIST(const struct event_field,
             EVENT_FIELD(struct http_call_payload, target, .name = "target",
                         .label = "Method, Host and Path", .form = EVENT_TEXT_POOLED,
                         .role = EVENT_ROLE_KEY),
             EVENT_FIELD(struct http_call_payload, status, .name = "status", .label = "Status"),
             EVENT_FIELD(struct http_call_payload, calls, .name = "calls", .label = "Calls",
                         .role = EVENT_ROLE_COUNT),
             EVENT_FIELD(struct http_call_payload, errors, .name = "errors", .label = "Errors",
                         .role = EVENT_ROLE_AMOUNT),
             EVENT_FIELD(struct http_call_payload, time_ns, .name = "callTime", .label = "Time",
                         .unit = UNIT_NANOSECONDS, .role = EVENT_ROLE_WEIGHT)),
};

const struct source_description HTTP_DESCRIPTION = {
    .name = "http",
    .summary = "HTTP requests that are served, and those that are sent",
    .membership = IN_DEFAULT,
    .bytes_per_second = 2 * KIB,
    .events = LIST(const struct event_type *const, &HTTP_CALL),
};
