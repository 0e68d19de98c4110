/* The views of what ijen's own `jvm` source measures. */
#include "views/jvm/spec.h"

/* clang-format off */
const struct jvm_view RESOURCE_VIEWS[] = {
    {{"resource-totals", "the use of resources, with the peaks", jvm_view_build},
     "ijen.Resources",
     MEASURES({"elapsed_ns", COLUMN_DURATION, SUM, "elapsed", .audience = FOR_SCRIPTS},
              {"cpu_ns", COLUMN_DURATION, SUM, "userTime+systemTime", .audience = FOR_SCRIPTS},
              {"cpu", COLUMN_RATIO, FORMULA, "cpu_ns/elapsed_ns"},
              {"heap_bytes", COLUMN_BYTES, MOST, "heapUsed"},
              {"resident_bytes", COLUMN_BYTES, MOST, "resident"},
              {"threads", COLUMN_COUNT, MOST, "threads"},
              {"gc_pauses", COLUMN_COUNT, SUM, "gcPauses", .audience = FOR_SCRIPTS},
              {"gc_pause_ns", COLUMN_DURATION, SUM, "gcPauseTime", .audience = FOR_SCRIPTS},
              {"in_gc", COLUMN_RATIO, FORMULA, "gc_pause_ns/elapsed_ns"},
              {"safepoint_ns", COLUMN_DURATION, SUM, "safepointTime", .audience = IF_ROOM},
              {"jit_ns", COLUMN_DURATION, SUM, "compileTime", .audience = FOR_SCRIPTS},
              {"throttled_ns", COLUMN_DURATION, SUM, "throttledTime"}),
     .caveat = "100% is one processor"},

    {{"resources", "CPU, memory, threads and throttling, each second", jvm_view_build},
     "ijen.Resources",
     MEASURES({"time_ns", COLUMN_TIME, LAST, "startTime"},
              {"elapsed_ns", COLUMN_DURATION, LAST, "elapsed", .audience = FOR_SCRIPTS},
              {"cpu_ns", COLUMN_DURATION, LAST, "userTime+systemTime", .audience = FOR_SCRIPTS},
              {"system_ns", COLUMN_DURATION, LAST, "systemTime", .audience = FOR_SCRIPTS},
              {"cpu", COLUMN_RATIO, FORMULA, "cpu_ns/elapsed_ns"},
              {"heap_bytes", COLUMN_BYTES, LAST, "heapUsed"},
              {"committed_bytes", COLUMN_BYTES, LAST, "heapCommitted", .audience = IF_ROOM},
              {"resident_bytes", COLUMN_BYTES, LAST, "resident"},
              {"threads", COLUMN_COUNT, LAST, "threads"},
              {"java_threads", COLUMN_COUNT, LAST, "javaThreads", .audience = FOR_SCRIPTS},
              {"threads_started", COLUMN_COUNT, LAST, "threadsStarted", .audience = FOR_SCRIPTS},
              {"classes_loaded", COLUMN_COUNT, LAST, "classesLoaded", .audience = FOR_SCRIPTS},
              {"gc_pauses", COLUMN_COUNT, LAST, "gcPauses", .audience = IF_ROOM},
              {"gc_pause_ns", COLUMN_DURATION, LAST, "gcPauseTime", .audience = IF_ROOM},
              {"safepoint_ns", COLUMN_DURATION, LAST, "safepointTime", .audience = IF_ROOM},
              {"jit_ns", COLUMN_DURATION, LAST, "compileTime", .audience = IF_ROOM},
              {"quota_periods", COLUMN_COUNT, LAST, "quotaPeriods", .audience = FOR_SCRIPTS},
              {"throttled_periods", COLUMN_COUNT, LAST, "throttledPeriods", .audience = FOR_SCRIPTS},
              {"throttled_ns", COLUMN_DURATION, LAST, "throttledTime"}),
     EACH_EVENT, "time_ns", SHAPE_SERIES, .caveat = "100% is one processor"},

    {{"left-out", "the JDK's events that were left out to keep the file small", jvm_view_build},
     "ijen.LeftOut",
     MEASURES({"count", COLUMN_COUNT, SUM, "count"}, {"type", COLUMN_NAME, KEY, "type"}),
     .order = "-count", .condition = "when a type has used up its share of the file"},

    {{NULL}},
};
/* clang-format on */
