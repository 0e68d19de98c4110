#include "schema/events/jvm.h"

#define AMOUNT(member, field_name, field_label, field_unit)                                        \
    EVENT_FIELD(struct jvm_resources_payload, usage.member, .name = (field_name),                  \
                .label = (field_label), .unit = (field_unit), .role = EVENT_ROLE_AMOUNT)
#define LEVEL(member, field_name, field_label, field_unit)                                         \
    EVENT_FIELD(struct jvm_resources_payload, member, .name = (field_name),                        \
                .label = (field_label), .unit = (field_unit), .role = EVENT_ROLE_GAUGE)

const struct event_type JVM_RESOURCES = {
    .name = "ijen.Resources",
    .label = "Use of Resources",
    .category = "Operating System",
    .fields = LIST(const struct event_field,
                   AMOUNT(elapsed_ns, "elapsed", "Time Since the Last Reading", UNIT_NANOSECONDS),
                   AMOUNT(user_ns, "userTime", "User CPU Time", UNIT_NANOSECONDS),
                   AMOUNT(system_ns, "systemTime", "System CPU Time", UNIT_NANOSECONDS),
                   AMOUNT(gc_pauses, "gcPauses", "GC Pauses", UNIT_NONE),
                   AMOUNT(gc_pause_ns, "gcPauseTime", "Time in GC Pauses", UNIT_NANOSECONDS),
                   AMOUNT(safepoint_ns, "safepointTime", "Time at Safepoints", UNIT_NANOSECONDS),
                   AMOUNT(compile_ns, "compileTime", "Time Compiling", UNIT_NANOSECONDS),
                   AMOUNT(classes_loaded, "classesLoaded", "Classes Loaded", UNIT_NONE),
                   AMOUNT(threads_started, "threadsStarted", "Java Threads Started", UNIT_NONE),
                   AMOUNT(quota_periods, "quotaPeriods", "Periods of the CPU Quota", UNIT_NONE),
                   AMOUNT(throttled_periods, "throttledPeriods", "Periods Throttled", UNIT_NONE),
                   AMOUNT(throttled_ns, "throttledTime", "Time Throttled", UNIT_NANOSECONDS),
                   LEVEL(heap_used, "heapUsed", "Heap Used", UNIT_BYTES),
                   LEVEL(heap_committed, "heapCommitted", "Heap Committed", UNIT_BYTES),
                   LEVEL(resident, "resident", "Resident Memory", UNIT_BYTES),
                   LEVEL(threads, "threads", "Threads of the Process", UNIT_NONE),
                   LEVEL(java_threads, "javaThreads", "Java Threads", UNIT_NONE)),
};

const struct event_type JVM_LEFT_OUT = {
    .name = "ijen.LeftOut",
    .label = "Events Left Out to Keep the File Small",
    .category = "Profiling",
    .fields = LIST(const struct event_field,
                   EVENT_FIELD(struct jvm_left_out_payload, type, .name = "type", .label = "Type",
                               .form = EVENT_TEXT_POOLED, .role = EVENT_ROLE_KEY),
                   EVENT_FIELD(struct jvm_left_out_payload, count, .name = "count",
                               .label = "Count", .role = EVENT_ROLE_COUNT)),
};

/* Each of the JDK's types has a share of the file to itself (agent/sources/jvm/shares.h). */
const struct source_description JVM_DESCRIPTION = {
    .name = "jvm",
    .summary = "The JVM's own events, and its use of resources each second",
    .membership = IN_DEFAULT,
    .events = LIST(const struct event_type *const, &JVM_RESOURCES, &JVM_LEFT_OUT),
};
