/* The `jvm` source's own events. The JDK's are in schema/jdk_events.h. */
#ifndef IJEN_SCHEMA_EVENTS_JVM_H
#define IJEN_SCHEMA_EVENTS_JVM_H

#include "schema/catalog.h"

/* What JFR's readers take for a missing value. */
#define JVM_NOT_MEASURED INT64_MIN

extern const struct event_type JVM_RESOURCES;
extern const struct event_type JVM_LEFT_OUT;

struct jvm_resources_payload {
    /* Since the reading before. */
    struct jvm_usage {
        int64_t elapsed_ns;
        int64_t user_ns;
        int64_t system_ns;
        int64_t gc_pauses;
        int64_t gc_pause_ns;
        int64_t safepoint_ns;
        int64_t compile_ns;
        int64_t classes_loaded;
        int64_t threads_started;
        int64_t quota_periods;
        int64_t throttled_periods;
        int64_t throttled_ns;
    } usage;
    int64_t heap_used;
    int64_t heap_committed;
    int64_t resident;
    int64_t threads;
    int64_t java_threads;
};

struct jvm_left_out_payload {
    const char *type;
    int64_t count;
};

#endif
