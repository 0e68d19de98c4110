#include "schema/events/request.h"

/* clang-format off */
#define EACH_SUM(row, payload)                                                                     \
    row(payload, SUM_SQL_NS, "sqlTime", "SQL Time", "sql_ns", SQL, NANOSECONDS),                   \
    row(payload, SUM_SQL_CALLS, "sqlCalls", "SQL Calls", "sql_calls", SQL, NONE),                  \
    row(payload, SUM_CONNECTION_NS, "connectionTime", "Time Getting Connections", "connection_ns", \
        SQL, NANOSECONDS),                                                                         \
    row(payload, SUM_CONNECTIONS, "connections", "Connections", "connections", SQL, NONE),         \
    row(payload, SUM_DOWNSTREAM_NS, "downstreamTime", "Downstream Time", "downstream_ns", HTTP,    \
        NANOSECONDS),                                                                              \
    row(payload, SUM_DOWNSTREAM_CALLS, "downstreamCalls", "Downstream Calls", "downstream_calls",  \
        HTTP, NONE),                                                                               \
    row(payload, SUM_QUEUE_NS, "queueTime", "Time in Queues", "queue_ns", REQUEST, NANOSECONDS),   \
    row(payload, SUM_TASKS, "tasks", "Tasks", "tasks", REQUEST, NONE),                             \
    row(payload, SUM_CPU_NS, "cpuTime", "CPU Time", "cpu_ns", CPU, NANOSECONDS),                   \
    row(payload, SUM_LOCK_NS, "lockTime", "Lock Time", "lock_ns", LOCK, NANOSECONDS),              \
    row(payload, SUM_IO_NS, "ioTime", "I/O Time", "io_ns", IO, NANOSECONDS),                       \
    row(payload, SUM_ALLOC_BYTES, "allocated", "Allocated", "alloc_bytes", ALLOC, BYTES)

#define SUM_NAME(payload, sum, field, title, column, source, measure)                              \
    [sum] = {field, column, SOURCE_ID_##source, UNIT_##measure}

#define SUM_FIELD(payload, sum, field, title, column, source, measure)                             \
    EVENT_FIELD(payload, sums[sum], .name = (field), .label = (title), .unit = UNIT_##measure)

#define ENDPOINT_FIELD(payload)                                                                    \
    EVENT_FIELD(payload, endpoint, .name = "endpoint", .label = "Endpoint",                        \
                .form = EVENT_TEXT_POOLED, .role = EVENT_ROLE_KEY)
/* clang-format on */

const struct request_sum_name REQUEST_SUMS[REQUEST_SUM_COUNT] = {EACH_SUM(SUM_NAME, )};

const struct event_type ENDPOINT_EVENT = {
    .name = "ijen.Endpoint",
    .label = "Endpoint",
    .category = "Requests",
    .header = EVENT_INSTANT,
    .fields = LIST(const struct event_field, ENDPOINT_FIELD(struct endpoint_payload),
                   EVENT_FIELD(struct endpoint_payload, sums, .name = "measured",
                               .label = "Measured Fields", .form = EVENT_TEXT_POOLED)),
};

const struct event_type ENDPOINT_TOTALS_EVENT = {
    .name = "ijen.EndpointTotals",
    .label = "Endpoint Totals",
    .category = "Requests",
    .header = EVENT_LASTING,
    .fields = LIST(
        const struct event_field, ENDPOINT_FIELD(struct endpoint_totals_payload),
        EVENT_FIELD(struct endpoint_totals_payload, requests, .name = "requests",
                    .label = "Requests", .role = EVENT_ROLE_COUNT),
        EVENT_FIELD(struct endpoint_totals_payload, errors, .name = "errors", .label = "Errors"),
        EVENT_FIELD(struct endpoint_totals_payload, total_ns, .name = "totalTime",
                    .label = "Total Time", .unit = UNIT_NANOSECONDS, .role = EVENT_ROLE_WEIGHT),
        EVENT_FIELD(struct endpoint_totals_payload, max_ns, .name = "maxTime",
                    .label = "Longest Time", .unit = UNIT_NANOSECONDS),
        EVENT_FIELD(struct endpoint_totals_payload, latencies, .name = "latencies",
                    .label = "Latencies"),
        EACH_SUM(SUM_FIELD, struct endpoint_totals_payload)),
};

const struct event_type REQUEST_EVENT = {
    .name = "ijen.Request",
    .label = "Request",
    .category = "Requests",
    .header = EVENT_LASTING,
    .fields =
        LIST(const struct event_field, ENDPOINT_FIELD(struct request_payload),
             EVENT_FIELD(struct request_payload, outcome, .name = "outcome", .label = "Outcome",
                         .form = EVENT_TEXT_POOLED),
             EVENT_FIELD(struct request_payload, status, .name = "status", .label = "Status"),
             EVENT_FIELD(struct request_payload, stands_for, .name = "standsFor",
                         .label = "Stands For", .role = EVENT_ROLE_COUNT),
             EVENT_FIELD(struct request_payload, trace_id, .name = "traceId", .label = "Trace Id"),
             EVENT_FIELD(struct request_payload, labels, .name = "labels", .label = "Labels"),
             EACH_SUM(SUM_FIELD, struct request_payload)),
};

/* It is on whenever something can begin a request (plan_finish). */
const struct source_description REQUEST_DESCRIPTION = {
    .name = "request",
    .summary = "Requests, from servers and from --span",
    .membership = IN_NO_SET,
    .bytes_per_second = 6 * KIB,
    .events = LIST(const struct event_type *const, &ENDPOINT_EVENT, &ENDPOINT_TOTALS_EVENT,
                   &REQUEST_EVENT),
};
