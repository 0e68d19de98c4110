/* The views of the compilers, class loading, safepoints, exceptions and I/O.
 *
 * The ...Statistics events hold counters that run from the JVM's start, and are repeated. Their
 * sum means nothing: a view gives the last reading, or the growth between readings. */
#include "views/jvm/spec.h"

/* A host's name is empty when it was never looked up. */
static struct cell peer_host(struct event *event, struct names *names) {
    (void)names;
    struct cell host = event_cell(event, "host");
    return host.kind == CELL_TEXT && *host.text ? host : event_cell(event, "address");
}

/* The bootstrap loader is not an object, so it is recorded as none. */
static struct cell loader_name(struct event *event, struct names *names) {
    struct cell loader = event_cell(event, "classLoader");
    return loader.kind == CELL_TEXT ? loader : text_cell_in(names, "bootstrap");
}

/* clang-format off */
const struct jvm_view RUNTIME_VIEWS[] = {
    {{"compiler", "the JIT compilers' work and configuration", jvm_view_build},
     "CompilerStatistics CompilerConfiguration Deoptimization",
     MEASURES({"compilations", COLUMN_COUNT, GROWTH, "compileCount"},
              {"compile_ns", COLUMN_DURATION, GROWTH, "totalTimeSpent"},
              {"deoptimizations", COLUMN_COUNT, COUNT, NULL, "Deoptimization"},
              {"lifetime_compilations", COLUMN_COUNT, LAST, "compileCount"},
              {"lifetime_osr_compilations", COLUMN_COUNT, LAST, "osrCompileCount"},
              {"lifetime_bailouts", COLUMN_COUNT, LAST, "bailoutCount"},
              {"lifetime_invalidated", COLUMN_COUNT, LAST, "invalidatedCount"},
              {"lifetime_compile_ns", COLUMN_DURATION, LAST, "totalTimeSpent"},
              {"lifetime_longest_ns", COLUMN_DURATION, LAST, "peakTimeSpent"},
              {"lifetime_code_bytes", COLUMN_BYTES, LAST, "nmethodCodeSize|nmetodCodeSize"},
              {"threads", COLUMN_COUNT, LAST, "threadCount", "CompilerConfiguration"},
              {"tiered", COLUMN_BOOLEAN, LAST, "tieredCompilation", "CompilerConfiguration"}),
     .is_upright = true},

    {{"compilations", "each recorded compilation, the slowest first", jvm_view_build},
     "Compilation CompilationFailure",
     MEASURES({"start_ns", COLUMN_TIME, LAST, "startTime", .audience = IF_ROOM},
              {"duration_ns", COLUMN_DURATION, LAST, "duration"},
              {"id", COLUMN_ID, KEY, "compileId", .audience = IF_ROOM},
              {"tier", COLUMN_ID, LAST, "compileLevel"},
              {"osr", COLUMN_BOOLEAN, LAST, "isOsr"},
              {"ok", COLUMN_BOOLEAN, LAST, "succeded|succeeded", .audience = IF_ROOM},
              {"code_bytes", COLUMN_BYTES, LAST, "codeSize"},
              {"method", COLUMN_NAME, LAST, "method"},
              {"failure", COLUMN_NAME, LAST, "failureMessage", "CompilationFailure"}),
     JOINED, "-duration_ns", SHAPE_INTERVALS, .condition = OVER_THRESHOLD},

    {{"deoptimizations", "where compiled code was given up, and why", jvm_view_build},
     "Deoptimization",
     MEASURES({"count", COLUMN_COUNT, COUNT},
              {"reason", COLUMN_TEXT, KEY, "reason"},
              {"action", COLUMN_TEXT, KEY, "action"},
              {"method", COLUMN_NAME, KEY, "method"},
              {"line", COLUMN_ID, KEY, "lineNumber"}),
     .order = "-count", .condition = "on JDK 14 or later"},

    {{"code-cache", "how full each part of the code cache is", jvm_view_build},
     "CodeCacheStatistics",
     MEASURES({"heap", COLUMN_NAME, KEY, "codeBlobType"},
              {"reserved_bytes", COLUMN_BYTES, LAST, "reservedTopAddress-startAddress"},
              {"_free", COLUMN_BYTES, LAST, "unallocatedCapacity"},
              {"_least_free", COLUMN_BYTES, LEAST, "unallocatedCapacity"},
              {"used_bytes", COLUMN_BYTES, FORMULA, "reserved_bytes-_free"},
              {"peak_bytes", COLUMN_BYTES, FORMULA, "reserved_bytes-_least_free"},
              {"methods", COLUMN_COUNT, LAST, "methodCount"},
              {"times_full", COLUMN_COUNT, LAST, "fullCount"}),
     .order = "-used_bytes"},

    {{"class-loading", "how many classes were loaded and unloaded", jvm_view_build},
     "ClassLoadingStatistics",
     MEASURES({"loaded", COLUMN_COUNT, GROWTH, "loadedClassCount"},
              {"unloaded", COLUMN_COUNT, GROWTH, "unloadedClassCount"},
              {"lifetime_loaded", COLUMN_COUNT, LAST, "loadedClassCount"},
              {"lifetime_unloaded", COLUMN_COUNT, LAST, "unloadedClassCount"})},

    {{"class-loaders", "each class loader, when it was last seen", jvm_view_build},
     "ClassLoaderStatistics",
     MEASURES({"classes", COLUMN_COUNT, LAST, "classCount"},
              {"hidden", COLUMN_COUNT, LAST,
               "hiddenClassCount|anonymousClassCount|unsafeAnonymousClassCount"},
              {"metaspace_bytes", COLUMN_BYTES, LAST, "chunkSize"},
              {"_address", COLUMN_ID, KEY, "classLoaderData"},
              {"loader", COLUMN_NAME, KEY, .read = loader_name},
              {"seen_ns", COLUMN_TIME, LAST, "startTime"}),
     .order = "-classes"},

    {{"class-loads", "each recorded class load, the slowest first", jvm_view_build},
     "ClassLoad",
     MEASURES({"start_ns", COLUMN_TIME, LAST, "startTime"},
              {"duration_ns", COLUMN_DURATION, LAST, "duration"},
              {"class", COLUMN_NAME, LAST, "loadedClass"},
              {"loader", COLUMN_NAME, LAST, "definingClassLoader"},
              {"thread", COLUMN_TEXT, LAST, "eventThread"}),
     EACH_EVENT, "-duration_ns", SHAPE_INTERVALS, .caveat = "one load may hold others"},

    {{"vm-operations", "the VM thread's operations", jvm_view_build},
     "ExecuteVMOperation",
     MEASURES({"operation", COLUMN_TEXT, KEY, "operation"},
              {"safepoint", COLUMN_BOOLEAN, KEY, "safepoint"},
              {"count", COLUMN_COUNT, COUNT},
              {"total_ns", COLUMN_DURATION, SUM, "duration"},
              {"mean_ns", COLUMN_DURATION, MEAN, "duration"},
              {"max_ns", COLUMN_DURATION, MOST, "duration"}),
     .order = "-total_ns", .caveat = RECORDED, .condition = OVER_THRESHOLD},

    /* SafepointBegin lasts until the threads have stopped, not until they go on. */
    {{"safepoints", "each recorded safepoint", jvm_view_build},
     "SafepointBegin SafepointEnd ExecuteVMOperation",
     MEASURES({"start_ns", COLUMN_TIME, LAST, "startTime"},
              {"_end", COLUMN_TIME, LAST, "startTime+duration", "SafepointEnd"},
              {"duration_ns", COLUMN_DURATION, FORMULA, "_end-start_ns"},
              {"_id", COLUMN_ID, KEY, "safepointId"},
              {"to_stop_ns", COLUMN_DURATION, LAST, "duration"},
              {"threads", COLUMN_COUNT, LAST, "totalThreadCount", .audience = IF_ROOM},
              {"work_ns", COLUMN_DURATION, MOST, "duration", "ExecuteVMOperation",
               "safepoint=true"},
              {"operation", COLUMN_TEXT, LIST_OF, "operation", "ExecuteVMOperation",
               "safepoint=true"}),
     JOINED, "start_ns", SHAPE_INTERVALS, .condition = OVER_THRESHOLD},

    {{"exception-totals", "how many exceptions and errors were created", jvm_view_build},
     "ExceptionStatistics",
     MEASURES({"throwables", COLUMN_COUNT, GROWTH, "throwables"},
              {"period_ns", COLUMN_DURATION, GROWTH, "startTime"},
              {"last_reading", COLUMN_COUNT, LAST, "throwables"})},

    {{"errors", "errors by class and message", jvm_view_build},
     "JavaErrorThrow",
     MEASURES({"count", COLUMN_COUNT, COUNT},
              {"class", COLUMN_NAME, KEY, "thrownClass"},
              {"message", COLUMN_TEXT, KEY, "message"}),
     .order = "-count", .condition = "and a java.lang.Error is created meanwhile"},

    {{"files", "reads and writes by file", jvm_view_build},
     "FileRead FileWrite FileForce",
     MEASURES({"time_ns", COLUMN_DURATION, SUM, "duration", "*"},
              {"max_ns", COLUMN_DURATION, MOST, "duration", "*"},
              {"reads", COLUMN_COUNT, COUNT},
              {"read_bytes", COLUMN_BYTES, SUM, "bytesRead"},
              {"writes", COLUMN_COUNT, COUNT, NULL, "FileWrite"},
              {"written_bytes", COLUMN_BYTES, SUM, "bytesWritten", "FileWrite"},
              {"syncs", COLUMN_COUNT, COUNT, NULL, "FileForce"},
              {"path", COLUMN_NAME, KEY, "path"}),
     .order = "-time_ns", .caveat = RECORDED, .condition = OVER_THRESHOLD},

    {{"sockets", "reads and writes by host, over all its ports", jvm_view_build},
     "SocketRead SocketWrite",
     MEASURES({"time_ns", COLUMN_DURATION, SUM, "duration", "*"},
              {"max_ns", COLUMN_DURATION, MOST, "duration", "*"},
              {"reads", COLUMN_COUNT, COUNT},
              {"read_bytes", COLUMN_BYTES, SUM, "bytesRead"},
              {"writes", COLUMN_COUNT, COUNT, NULL, "SocketWrite"},
              {"written_bytes", COLUMN_BYTES, SUM, "bytesWritten", "SocketWrite"},
              {"host", COLUMN_TEXT, KEY, .read = peer_host}),
     .order = "-time_ns", .caveat = RECORDED, .condition = OVER_THRESHOLD},

    {{NULL}},
};
/* clang-format on */
