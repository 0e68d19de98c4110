#include "agent/sources/cpu_sample.h"

/* The JDK's own event name, so that other JFR readers recognise it. */
const struct event_type CPU_TIME_SAMPLE = {
    .name = "jdk.ExecutionSample",
    .label = "Method Profiling Sample",
    .category = "Profiling",
    .profile = "cpu",
    .fields =
        LIST(const struct event_field,
             EVENT_FIELD(struct cpu_sample_payload, weight, .name = "cpuTime", .label = "CPU Time",
                         .unit = UNIT_NANOSECONDS, .role = EVENT_ROLE_WEIGHT)),
};

const struct event_type CPU_COUNTER_SAMPLE = {
    .name = "ijen.CounterSample",
    .label = "Performance Counter Sample",
    .category = "Profiling",
    .profile = "counter",
    .fields = LIST(const struct event_field,
                   EVENT_FIELD(struct cpu_sample_payload, counter, .name = "counter",
                               .label = "Counter", .role = EVENT_ROLE_KEY),
                   EVENT_FIELD(struct cpu_sample_payload, weight, .name = "count", .label = "Count",
                               .role = EVENT_ROLE_WEIGHT)),
};
