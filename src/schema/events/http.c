#include "schema/events/http.h"

#define TARGET_FIELD(payload)                                                                      \
    EVENT_FIELD(payload, target, .name = "target", .label = "Method, Host and Path",               \
                .form = EVENT_TEXT_POOLED, .role = EVENT_ROLE_KEY)

const struct event_type HTTP_CALL = {
    .name = "ijen.HttpCall",
    .label = "HTTP Call",
    .category = "Requests",
    .profile = "downstream",
    .header = EVENT_LASTING,
    .fields =
        LIST(const struct event_field, TARGET_FIELD(struct http_call_payload),
             EVENT_FIELD(struct http_call_payload, status, .name = "status", .label = "Status"),
             EVENT_FIELD(struct http_call_payload, calls, .name = "calls", .label = "Calls",
                         .role = EVENT_ROLE_COUNT),
             EVENT_FIELD(struct http_call_payload, errors, .name = "errors", .label = "Errors",
                         .role = EVENT_ROLE_AMOUNT),
             EVENT_FIELD(struct http_call_payload, time_ns, .name = "callTime", .label = "Time",
                         .unit = UNIT_NANOSECONDS, .role = EVENT_ROLE_WEIGHT)),
};

const struct event_type HTTP_CALL_TOTALS = {
    .name = "ijen.HttpCallTotals",
    .label = "HTTP Call Totals",
    .category = "Requests",
    .header = EVENT_LASTING,
    .fields = LIST(const struct event_field, TARGET_FIELD(struct http_totals_payload),
                   EVENT_FIELD(struct http_totals_payload, calls, .name = "calls", .label = "Calls",
                               .role = EVENT_ROLE_COUNT),
                   EVENT_FIELD(struct http_totals_payload, errors, .name = "errors",
                               .label = "Errors", .role = EVENT_ROLE_AMOUNT),
                   EVENT_FIELD(struct http_totals_payload, total_ns, .name = "totalTime",
                               .label = "Total Time", .unit = UNIT_NANOSECONDS,
                               .role = EVENT_ROLE_WEIGHT),
                   EVENT_FIELD(struct http_totals_payload, max_ns, .name = "maxTime",
                               .label = "Longest Time", .unit = UNIT_NANOSECONDS)),
};

const struct source_description HTTP_DESCRIPTION = {
    .name = "http",
    .summary = "HTTP requests that are served, and those that are sent",
    .membership = IN_DEFAULT,
    .bytes_per_second = 2 * KIB,
    .events = LIST(const struct event_type *const, &HTTP_CALL, &HTTP_CALL_TOTALS),
};
