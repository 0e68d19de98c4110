/* The views of CPU load, threads and their waits. */
#include "views/jvm/spec.h"

/* A thread may change its name, and a name may be shared, so its ids are the key. In format 0.9
 * the field holds a Java thread, which in turn holds the system's. */
/* clang-format off */
#define THREAD_COLUMNS(field) \
    {"thread", COLUMN_TEXT, LAST, field, "*"}, \
    {"id", COLUMN_ID, KEY, field ".javaThreadId"}, \
    {"_os_id", COLUMN_ID, KEY, field ".osThreadId|" field ".thread.osThreadId"}

#define WAIT_COLUMNS(class_field) \
    {"waits", COLUMN_COUNT, COUNT}, \
    {"total_ns", COLUMN_DURATION, SUM, "duration"}, \
    {"mean_ns", COLUMN_DURATION, MEAN, "duration"}, \
    {"max_ns", COLUMN_DURATION, MOST, "duration"}, \
    {"class", COLUMN_NAME, KEY, class_field}

const struct jvm_view THREAD_VIEWS[] = {
    {{"cpu-load", "the CPU load of the JVM and the machine", jvm_view_build},
     "CPULoad",
     MEASURES({"time_ns", COLUMN_TIME, LAST, "startTime"},
              {"jvm_user", COLUMN_RATIO, LAST, "jvmUser"},
              {"jvm_system", COLUMN_RATIO, LAST, "jvmSystem"},
              {"machine", COLUMN_RATIO, LAST, "machineTotal"}),
     EACH_EVENT, "time_ns", SHAPE_SERIES, .caveat = "100% is every processor"},

    /* The JVM writes no event for a period in which the thread ran under a millisecond. */
    {{"thread-cpu", "each thread's CPU load, in the periods in which it ran", jvm_view_build},
     "ThreadCPULoad",
     MEASURES(THREAD_COLUMNS("eventThread"),
              {"periods", COLUMN_COUNT, COUNT},
              {"mean", COLUMN_RATIO, MEAN, "user+system"},
              {"mean_system", COLUMN_RATIO, MEAN, "system"},
              {"max", COLUMN_RATIO, MOST, "user+system"}),
     .order = "-mean", .caveat = "100% is every processor"},

    {{"thread-allocation", "what each thread allocated, by the JVM's own count", jvm_view_build},
     "ThreadAllocationStatistics",
     MEASURES(THREAD_COLUMNS("thread"),
              {"allocated_bytes", COLUMN_BYTES, GROWTH, "allocated"},
              {"lifetime_bytes", COLUMN_BYTES, LAST, "allocated"}),
     .order = "-lifetime_bytes", .caveat = "up to its last reading"},

    {{"thread-counts", "how many Java threads there were", jvm_view_build},
     "JavaThreadStatistics",
     MEASURES({"time_ns", COLUMN_TIME, LAST, "startTime"},
              {"active", COLUMN_COUNT, LAST, "activeCount"},
              {"daemon", COLUMN_COUNT, LAST, "daemonCount"},
              {"peak", COLUMN_COUNT, LAST, "peakCount"},
              {"ever_started", COLUMN_COUNT, LAST, "accumulatedCount"}),
     EACH_EVENT, "time_ns", SHAPE_SERIES},

    {{"thread-starts", "the threads that started or ended", jvm_view_build},
     "ThreadStart ThreadEnd",
     MEASURES({"start_ns", COLUMN_TIME, FIRST, "startTime"},
              {"end_ns", COLUMN_TIME, LAST, "startTime", "ThreadEnd", .audience = IF_ROOM},
              {"duration_ns", COLUMN_DURATION, FORMULA, "end_ns-start_ns"},
              THREAD_COLUMNS("thread"),
              {"parent", COLUMN_NAME, FIRST, "parentThread"}),
     .order = "start_ns"},

    {{"thread-dumps", "thread dumps, in full", jvm_view_build},
     "ThreadDump",
     MEASURES({"time_ns", COLUMN_TIME, LAST, "startTime"},
              {"dump", COLUMN_TEXT, LAST, "result"}),
     EACH_EVENT, "time_ns", .is_upright = true, .condition = "once in each #period"},

    {{"monitors", "waits to enter a monitor, by its class", jvm_view_build},
     "JavaMonitorEnter", MEASURES(WAIT_COLUMNS("monitorClass")),
     .order = "-total_ns", .caveat = RECORDED, .condition = OVER_THRESHOLD},

    {{"monitor-waits", "calls of Object.wait, by class", jvm_view_build},
     "JavaMonitorWait",
     MEASURES({"timeouts", COLUMN_COUNT, COUNT, "timedOut", NULL, "timedOut=true"},
              WAIT_COLUMNS("monitorClass")),
     .order = "-total_ns", .caveat = RECORDED, .condition = OVER_THRESHOLD},

    {{"parks", "parked threads, by the class that they waited for", jvm_view_build},
     "ThreadPark", MEASURES(WAIT_COLUMNS("parkedClass")),
     .order = "-total_ns", .caveat = RECORDED, .condition = OVER_THRESHOLD},

    {{NULL}},
};
/* clang-format on */
