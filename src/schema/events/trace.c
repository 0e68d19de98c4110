#include "schema/events/trace.h"

#define TIME(payload, member, ...)                                                                 \
    EVENT_FIELD(struct payload, member, .unit = UNIT_NANOSECONDS, __VA_ARGS__)
#define POOLED(payload, member, ...)                                                               \
    EVENT_FIELD(struct payload, member, .form = EVENT_TEXT_POOLED, __VA_ARGS__)
#define CALLS(payload, ...)                                                                        \
    EVENT_FIELD(struct payload, calls, .name = "calls", .label = "Calls", __VA_ARGS__)

const struct event_type CALL_PATH = {
    .name = "ijen.CallPath",
    .label = "Calls on a Path",
    .category = "Tracing",
    .profile = "trace",
    .header = EVENT_INSTANT,
    .fields = LIST(const struct event_field, CALLS(call_path_payload, .role = EVENT_ROLE_COUNT),
                   TIME(call_path_payload, total_ns, .name = "totalTime", .label = "Total Time",
                        .role = EVENT_ROLE_AMOUNT),
                   TIME(call_path_payload, self_ns, .name = "selfTime", .label = "Self Time",
                        .role = EVENT_ROLE_WEIGHT)),
};

const struct event_type METHOD_CALLS = {
    .name = "ijen.MethodCalls",
    .label = "Calls of a Method",
    .category = "Tracing",
    .header = EVENT_INSTANT,
    .fields = LIST(
        const struct event_field,
        POOLED(method_calls_payload, method, .name = "method", .label = "Method"),
        CALLS(method_calls_payload, .role = EVENT_ROLE_COUNT),
        POOLED(method_calls_payload, timing, .name = "timing", .label = "Timing"),
        POOLED(method_calls_payload, clock, .name = "clock", .label = "Clock"),
        TIME(method_calls_payload, total_ns, .name = "totalTime", .label = "Total Time"),
        TIME(method_calls_payload, self_ns, .name = "selfTime", .label = "Self Time"),
        TIME(method_calls_payload, max_ns, .name = "maximum", .label = "Longest Call"),
        TIME(method_calls_payload, overhead_ns, .name = "overhead", .label = "Time Taken Off"),
        TIME(method_calls_payload, own_probes_ns, .name = "probeTime", .label = "Its Own Probes"),
        EVENT_FIELD(struct method_calls_payload, durations, .name = "durations",
                    .label = "Calls by Nanoseconds")),
};

const struct event_type METHOD_LEFT_ALONE = {
    .name = "ijen.MethodLeftAlone",
    .label = "Method Left Alone",
    .category = "Tracing",
    .fields = LIST(const struct event_field,
                   EVENT_FIELD(struct left_alone_payload, owner, .name = "owner", .label = "Class",
                               .form = EVENT_TEXT_CLASS),
                   POOLED(left_alone_payload, method, .name = "method", .label = "Method"),
                   POOLED(left_alone_payload, reason, .name = "reason", .label = "Reason")),
};

const struct event_type SLOW_CALL = {
    .name = "ijen.SlowCall",
    .label = "Slow Calls",
    .category = "Tracing",
    .profile = "slow",
    .header = EVENT_LASTING,
    .fields = LIST(const struct event_field,
                   TIME(slow_call_payload, time_ns, .name = "callTime", .label = "Call Time",
                        .role = EVENT_ROLE_WEIGHT),
                   CALLS(slow_call_payload, .role = EVENT_ROLE_COUNT)),
};

const struct event_type CALL_STACK = {
    .name = "ijen.CallStack",
    .label = "Calls by Stack",
    .category = "Tracing",
    .profile = "counter",
    .header = EVENT_INSTANT,
    .fields = LIST(const struct event_field,
                   POOLED(call_stack_payload, counter, .name = "counter", .label = "Method",
                          .role = EVENT_ROLE_KEY),
                   CALLS(call_stack_payload, .role = EVENT_ROLE_COUNT)),
};

const struct source_description TRACE_DESCRIPTION = {
    .name = "trace",
    .summary = "Exact counts and times of chosen methods",
    .membership = IN_NO_SET,
    .bytes_per_second = 32 * KIB,
    .events = LIST(const struct event_type *const, &CALL_PATH, &METHOD_CALLS, &METHOD_LEFT_ALONE,
                   &SLOW_CALL, &CALL_STACK),
};
