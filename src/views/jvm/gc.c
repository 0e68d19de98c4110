/* The views of garbage collection and memory.
 *
 * A collection's duration is not a pause: a concurrent one runs beside the program for most of it.
 * The pauses are the jdk.GCPhasePause events, whose sum is the collection's sumOfPauses. The
 * events named ...Level1 and deeper are parts of those, and are never added to them. */
#include "views/jvm/spec.h"

#include <ctype.h>

#define BEFORE "when=Before GC"
#define AFTER "when=After GC"
#define UPON_GC "and the JVM collects garbage meanwhile"

static struct cell phase_kind(struct event *event, struct names *names) {
    return text_cell_in(names, strstr(event->value.type->name, "Pause") ? "pause" : "concurrent");
}

static struct cell phase_level(struct event *event, struct names *names) {
    (void)names;
    const char *name = event->value.type->name;
    char last = name[strlen(name) - 1];
    return cell_integer(isdigit((unsigned char)last) ? last - '0' : 0);
}

/* clang-format off */
const struct jvm_view GC_VIEWS[] = {
    {{"jvm", "collections, compilation and mean CPU load", jvm_view_build},
     "GarbageCollection GCPhasePause GCHeapSummary CompilerStatistics CPULoad",
     MEASURES({"gcs", COLUMN_COUNT, COUNT},
              {"pause_ns", COLUMN_DURATION, SUM, "duration", "GCPhasePause"},
              {"pause_ns", COLUMN_DURATION, SUM, "sumOfPauses"},
              {"paused", COLUMN_RATIO, FORMULA, "pause_ns/elapsed"},
              {"longest_ns", COLUMN_DURATION, MOST, "duration", "GCPhasePause"},
              {"longest_ns", COLUMN_DURATION, MOST, "longestPause"},
              {"heap_after_gc_bytes", COLUMN_BYTES, LAST, "heapUsed", "GCHeapSummary", AFTER},
              {"jit_ns", COLUMN_DURATION, GROWTH, "totalTimeSpent", "CompilerStatistics"},
              {"jvm_cpu", COLUMN_RATIO, MEAN, "jvmUser+jvmSystem", "CPULoad"},
              {"all_cpu", COLUMN_RATIO, MEAN, "machineTotal", "CPULoad"})},

    {{"gc", "garbage collection in sum", jvm_view_build},
     "GarbageCollection GCPhasePause GCHeapSummary GCCPUTime ConcurrentModeFailure PromotionFailed",
     MEASURES({"collectors", COLUMN_TEXT, LIST_OF, "name"},
              {"collections", COLUMN_COUNT, COUNT},
              {"pauses", COLUMN_COUNT, COUNT, NULL, "GCPhasePause"},
              {"pause_ns", COLUMN_DURATION, SUM, "duration", "GCPhasePause"},
              {"pause_ns", COLUMN_DURATION, SUM, "sumOfPauses"},
              {"paused", COLUMN_RATIO, FORMULA, "pause_ns/elapsed"},
              {"p50_pause_ns", COLUMN_DURATION, MEDIAN, "duration", "GCPhasePause"},
              {"p99_pause_ns", COLUMN_DURATION, P99, "duration", "GCPhasePause"},
              {"max_pause_ns", COLUMN_DURATION, MOST, "duration", "GCPhasePause"},
              {"max_pause_ns", COLUMN_DURATION, MOST, "longestPause"},
              {"pause_cpu_ns", COLUMN_DURATION, SUM, "userTime+systemTime", "GCCPUTime"},
              {"peak_heap_bytes", COLUMN_BYTES, MOST, "heapUsed", "GCHeapSummary"},
              {"heap_after_first_bytes", COLUMN_BYTES, FIRST, "heapUsed", "GCHeapSummary", AFTER},
              {"heap_after_last_bytes", COLUMN_BYTES, LAST, "heapUsed", "GCHeapSummary", AFTER},
              {"concurrent_mode_failures", COLUMN_COUNT, COUNT, NULL, "ConcurrentModeFailure"},
              {"promotion_failures", COLUMN_COUNT, COUNT, NULL, "PromotionFailed"}),
     .is_upright = true, .condition = UPON_GC},

    {{"gc-causes", "collections by collector and cause", jvm_view_build},
     "GarbageCollection",
     MEASURES({"collector", COLUMN_TEXT, KEY, "name"},
              {"cause", COLUMN_TEXT, KEY, "cause"},
              {"collections", COLUMN_COUNT, COUNT},
              {"duration_ns", COLUMN_DURATION, SUM, "duration"},
              {"pause_ns", COLUMN_DURATION, SUM, "sumOfPauses"},
              {"max_pause_ns", COLUMN_DURATION, MOST, "longestPause"}),
     .order = "-pause_ns", .condition = UPON_GC},

    {{"gc-collections", "each collection, with the heap before and after", jvm_view_build},
     "GarbageCollection GCHeapSummary",
     MEASURES({"start_ns", COLUMN_TIME, LAST, "startTime"},
              {"duration_ns", COLUMN_DURATION, LAST, "duration", .audience = IF_ROOM},
              {"gc_id", COLUMN_ID, KEY, "gcId", .audience = IF_ROOM},
              {"collector", COLUMN_TEXT, LAST, "name"},
              {"cause", COLUMN_TEXT, LAST, "cause"},
              {"pause_ns", COLUMN_DURATION, LAST, "sumOfPauses"},
              {"before_bytes", COLUMN_BYTES, FIRST, "heapUsed", "GCHeapSummary", BEFORE},
              {"after_bytes", COLUMN_BYTES, LAST, "heapUsed", "GCHeapSummary", AFTER}),
     JOINED, "start_ns", SHAPE_INTERVALS, .condition = UPON_GC},

    {{"gc-pauses", "the collector's pauses by name", jvm_view_build},
     "GCPhasePause",
     MEASURES({"name", COLUMN_TEXT, KEY, "name"},
              {"pauses", COLUMN_COUNT, COUNT},
              {"total_ns", COLUMN_DURATION, SUM, "duration"},
              {"mean_ns", COLUMN_DURATION, MEAN, "duration"},
              {"p50_ns", COLUMN_DURATION, MEDIAN, "duration"},
              {"p99_ns", COLUMN_DURATION, P99, "duration"},
              {"max_ns", COLUMN_DURATION, MOST, "duration"}),
     .order = "-total_ns", .condition = UPON_GC},

    {{"gc-phases", "the phases of pauses and of concurrent work", jvm_view_build},
     "GCPhasePause GCPhasePauseLevel* GCPhaseConcurrent*",
     MEASURES({"kind", COLUMN_TEXT, KEY, .read = phase_kind},
              {"level", COLUMN_ID, KEY, .read = phase_level},
              {"name", COLUMN_TEXT, KEY, "name"},
              {"count", COLUMN_COUNT, COUNT, NULL, "*"},
              {"total_ns", COLUMN_DURATION, SUM, "duration", "*"},
              {"mean_ns", COLUMN_DURATION, MEAN, "duration", "*"},
              {"max_ns", COLUMN_DURATION, MOST, "duration", "*"}),
     .order = "-total_ns", .caveat = "a level's time is part of the level above",
     .condition = UPON_GC},

    {{"gc-references", "references that collections found, by strength", jvm_view_build},
     "GCReferenceStatistics",
     MEASURES({"type", COLUMN_TEXT, KEY, "type"},
              {"collections", COLUMN_COUNT, COUNT},
              {"total", COLUMN_COUNT, SUM, "count"},
              {"max", COLUMN_COUNT, MOST, "count"}),
     .order = "-total", .condition = UPON_GC},

    {{"gc-config", "the configuration of the collector and the heap", jvm_view_build},
     "GCConfiguration GC*Configuration YoungGenerationConfiguration",
     MEASURES({"young_collector", COLUMN_NAME, LAST, "youngCollector"},
              {"old_collector", COLUMN_NAME, LAST, "oldCollector"},
              {"parallel_threads", COLUMN_COUNT, LAST, "parallelGCThreads"},
              {"concurrent_threads", COLUMN_COUNT, LAST, "concurrentGCThreads"},
              {"dynamic_threads", COLUMN_BOOLEAN, LAST, "usesDynamicGCThreads"},
              {"explicit_gc_concurrent", COLUMN_BOOLEAN, LAST, "isExplicitGCConcurrent"},
              {"explicit_gc_disabled", COLUMN_BOOLEAN, LAST, "isExplicitGCDisabled"},
              {"pause_target_ns", COLUMN_DURATION, LAST, "pauseTarget"},
              {"gc_time_ratio", COLUMN_COUNT, LAST, "gcTimeRatio"},
              {"min_heap_bytes", COLUMN_BYTES, LAST, "minSize", "GCHeapConfiguration"},
              {"initial_heap_bytes", COLUMN_BYTES, LAST, "initialSize", "GCHeapConfiguration"},
              {"max_heap_bytes", COLUMN_BYTES, LAST, "maxSize", "GCHeapConfiguration"},
              {"compressed_oops", COLUMN_BOOLEAN, LAST, "usesCompressedOops", "*"},
              {"object_alignment_bytes", COLUMN_BYTES, LAST, "objectAlignment", "*"},
              {"min_young_bytes", COLUMN_BYTES, LAST, "minSize", "YoungGenerationConfiguration"},
              {"max_young_bytes", COLUMN_BYTES, LAST, "maxSize", "YoungGenerationConfiguration"},
              {"new_ratio", COLUMN_COUNT, LAST, "newRatio", "*"},
              {"initial_tenuring_threshold", COLUMN_COUNT, LAST, "initialTenuringThreshold", "*"},
              {"max_tenuring_threshold", COLUMN_COUNT, LAST, "maxTenuringThreshold", "*"},
              {"uses_tlabs", COLUMN_BOOLEAN, LAST, "usesTLABs", "*"},
              {"min_tlab_bytes", COLUMN_BYTES, LAST, "minTLABSize", "*"}),
     FACTS, .is_upright = true},

    {{"heap", "the heap at each collection", jvm_view_build},
     "GCHeapSummary",
     MEASURES({"time_ns", COLUMN_TIME, LAST, "startTime"},
              {"gc_id", COLUMN_ID, KEY, "gcId"},
              {"before_bytes", COLUMN_BYTES, FIRST, "heapUsed", NULL, BEFORE},
              {"after_bytes", COLUMN_BYTES, LAST, "heapUsed", NULL, AFTER},
              {"committed_bytes", COLUMN_BYTES, LAST, "heapSpace.committedSize"},
              {"reserved_bytes", COLUMN_BYTES, LAST, "heapSpace.reservedSize"}),
     JOINED, "time_ns", SHAPE_SERIES, .condition = UPON_GC},

    {{"heap-objects", "live objects by class, when each was last counted", jvm_view_build},
     "ObjectCount ObjectCountAfterGC",
     MEASURES({"class", COLUMN_NAME, KEY, "objectClass"},
              {"_loader", COLUMN_TEXT, KEY, "objectClass.classLoader"},
              {"objects", COLUMN_COUNT, LAST, "count", "*"},
              {"size_bytes", COLUMN_BYTES, LAST, "totalSize", "*"},
              {"growth_bytes", COLUMN_BYTES, GROWTH, "totalSize", "*"},
              {"gc_id", COLUMN_ID, LAST, "gcId", "*"}),
     .order = "-size_bytes", .caveat = "the JVM leaves out small classes",
     .condition = "at the cost of a full collection each time"},

    {{"metaspace", "metaspace at each collection", jvm_view_build},
     "MetaspaceSummary",
     MEASURES({"time_ns", COLUMN_TIME, LAST, "startTime"},
              {"gc_id", COLUMN_ID, KEY, "gcId", .audience = IF_ROOM},
              {"used_bytes", COLUMN_BYTES, LAST, "metaspace.used"},
              {"committed_bytes", COLUMN_BYTES, LAST, "metaspace.committed"},
              {"class_space_bytes", COLUMN_BYTES, LAST, "classSpace.used"},
              {"gc_threshold_bytes", COLUMN_BYTES, LAST, "gcThreshold"}),
     JOINED, "time_ns", SHAPE_SERIES, .condition = UPON_GC},

    {{"tlabs", "new TLABs, and allocations outside them, by thread", jvm_view_build},
     "ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB",
     MEASURES({"thread", COLUMN_TEXT, KEY, "eventThread"},
              {"tlabs", COLUMN_COUNT, COUNT},
              {"in_tlabs_bytes", COLUMN_BYTES, SUM, "tlabSize"},
              {"outside_objects", COLUMN_COUNT, COUNT, NULL, "ObjectAllocationOutsideTLAB"},
              {"outside_tlabs_bytes", COLUMN_BYTES, SUM, "allocationSize",
               "ObjectAllocationOutsideTLAB"},
              {"largest_bytes", COLUMN_BYTES, MOST, "allocationSize", "*", .audience = IF_ROOM}),
     .order = "-in_tlabs_bytes"},

    {{"memory", "the memory of the process and the machine", jvm_view_build},
     "PhysicalMemory ResidentSetSize DirectBufferStatistics",
     MEASURES({"resident_bytes", COLUMN_BYTES, LAST, "size", "ResidentSetSize"},
              {"peak_resident_bytes", COLUMN_BYTES, MOST, "peak", "ResidentSetSize"},
              {"direct_buffers", COLUMN_COUNT, LAST, "count", "DirectBufferStatistics"},
              {"direct_used_bytes", COLUMN_BYTES, LAST, "memoryUsed", "DirectBufferStatistics"},
              {"direct_limit_bytes", COLUMN_BYTES, LAST, "maxCapacity", "DirectBufferStatistics"},
              {"machine_used_bytes", COLUMN_BYTES, LAST, "usedSize"},
              {"machine_total_bytes", COLUMN_BYTES, LAST, "totalSize"}),
     .is_upright = true, .caveat = "as last read"},

    {{"nmt", "the JVM's own native memory, by use", jvm_view_build},
     "NativeMemoryUsage",
     MEASURES({"type", COLUMN_TEXT, KEY, "type"},
              {"committed_bytes", COLUMN_BYTES, LAST, "committed"},
              {"peak_committed_bytes", COLUMN_BYTES, MOST, "committed"},
              {"growth_bytes", COLUMN_BYTES, GROWTH, "committed"},
              {"reserved_bytes", COLUMN_BYTES, LAST, "reserved"}),
     .order = "-committed_bytes",
     .condition = "on JDK 20 or later with -XX:NativeMemoryTracking=summary"},

    {{NULL}},
};
/* clang-format on */
