#include "schema/events/wall.h"

const struct event_type WALL_SAMPLE = {
    .name = "ijen.WallSample",
    .label = "Wall Clock Sample",
    .category = "Profiling",
    .profile = "wall",
    .header = EVENT_SAMPLE,
    .fields =
        LIST(const struct event_field,
             EVENT_FIELD(struct wall_sample_payload, wall_ns, .name = "wallTime",
                         .label = "Wall Time", .unit = UNIT_NANOSECONDS, .role = EVENT_ROLE_WEIGHT),
             EVENT_FIELD(struct wall_sample_payload, samples, .name = "samples", .label = "Samples",
                         .role = EVENT_ROLE_COUNT),
             EVENT_FIELD(struct wall_sample_payload, span_ns, .name = "timeSpan",
                         .label = "Time Span", .unit = UNIT_NANOSECONDS)),
};

const struct source_description WALL_DESCRIPTION = {
    .name = "wall",
    .summary = "What every thread does or waits for",
    .membership = IN_DEFAULT,
    .needs_no_jvm = true,
    .setting = {"interval", UNIT_NANOSECONDS, 50 * NS_PER_MS, 20 * NS_PER_MS, 200 * NS_PER_US,
                60 * NS_PER_S},
    .bytes_per_second = 4 * KIB,
    .events = LIST(const struct event_type *const, &WALL_SAMPLE),
};
