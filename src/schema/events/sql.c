#include "schema/events/sql.h"

#define TEXT(field, title)                                                                         \
    EVENT_FIELD(struct sql_payload, text, .name = (field), .label = (title),                       \
                .form = EVENT_TEXT_POOLED, .role = EVENT_ROLE_KEY)
#define SUM(member, field, title, ...)                                                             \
    EVENT_FIELD(struct sql_payload, sums.member, .name = (field), .label = (title), __VA_ARGS__)
#define COUNT(member, field, title) SUM(member, field, title, .unit = UNIT_NONE)
#define TIME(member, field, title) SUM(member, field, title, .unit = UNIT_NANOSECONDS)
#define COMMON_FIELDS                                                                              \
    SUM(calls, "calls", "Calls", .role = EVENT_ROLE_COUNT), COUNT(errors, "errors", "Errors"),     \
        SUM(time_ns, "totalTime", "Total Time", .unit = UNIT_NANOSECONDS,                          \
            .role = EVENT_ROLE_WEIGHT),                                                            \
        TIME(max_ns, "maxTime", "Longest Time"),                                                   \
        COUNT(most_in_request, "mostInRequest", "Most Calls in a Request")

const struct event_type SQL_CALLS = {
    .name = "ijen.SqlCalls",
    .label = "Calls of a Statement",
    .category = "Requests",
    .profile = "sql",
    .header = EVENT_INSTANT,
    .hides_probed_frame = true,
    .fields = LIST(const struct event_field, TEXT("statement", "Statement"), COMMON_FIELDS,
                   SUM(rows, "rows", "Rows Fetched", .role = EVENT_ROLE_AMOUNT),
                   TIME(fetch_ns, "fetchTime", "Time Fetching"),
                   COUNT(batched, "batched", "Entries in Batches"),
                   COUNT(longest_list, "longestList", "Longest List")),
};

const struct event_type CONNECTION_WAITS = {
    .name = "ijen.ConnectionWaits",
    .label = "Waits for a Connection",
    .category = "Requests",
    .profile = "connections",
    .header = EVENT_INSTANT,
    .hides_probed_frame = true,
    .fields = LIST(const struct event_field, TEXT("pool", "Data Source"), COMMON_FIELDS),
};

const struct source_description SQL_DESCRIPTION = {
    .name = "sql",
    .summary = "JDBC statements, and waits for connections",
    .membership = IN_DEFAULT,
    .bytes_per_second = 4 * KIB,
    .events = LIST(const struct event_type *const, &SQL_CALLS, &CONNECTION_WAITS),
};
