#include "schema/events/alloc.h"

/* The JDK's own event and its two fields, so that other JFR readers recognise it. */
const struct event_type ALLOC_SAMPLE = {
    .name = "jdk.ObjectAllocationSample",
    .label = "Object Allocation Sample",
    .category = "Java Application",
    .profile = "alloc",
    .header = EVENT_INSTANT,
    .fields =
        LIST(const struct event_field,
             EVENT_FIELD(struct alloc_payload, object_class, .name = "objectClass",
                         .label = "Object Class", .form = EVENT_TEXT_CLASS, .role = EVENT_ROLE_KEY),
             EVENT_FIELD(struct alloc_payload, bytes, .name = "weight", .label = "Sample Weight",
                         .unit = UNIT_BYTES, .role = EVENT_ROLE_WEIGHT),
             EVENT_FIELD(struct alloc_payload, objects, .name = "objects", .label = "Objects",
                         .role = EVENT_ROLE_AMOUNT),
             EVENT_FIELD(struct alloc_payload, samples, .name = "samples", .label = "Samples",
                         .role = EVENT_ROLE_COUNT)),
    .jdk_fields = 2,
};

/* The interval is the finest: it grows with the rate of allocation (agent/sources/alloc/pace.h). */
const struct source_description ALLOC_DESCRIPTION = {
    .name = "alloc",
    .summary = "Which code allocates on the Java heap",
    .membership = IN_DEFAULT,
    .setting = {"interval", UNIT_BYTES, 4 * KIB, KIB, 0, INT32_MAX},
    .bytes_per_second = 5 * KIB,
    .events = LIST(const struct event_type *const, &ALLOC_SAMPLE),
};
