/* Which of the JDK's events the `jvm` source records. */
#include "base/pattern.h"
#include "schema/jdk_events.h"

#define ON ""
#define ONCE "#period=beginChunk"
#define EVERY(time) "#period=" time
#define OVER(time) "#threshold=" time
#define STACKS "#stackTrace=true"
#define NO_STACKS "#stackTrace=false"

/* Nothing here is in REPLACED, stops the world, or describes another process. */
const struct jdk_preset JDK_PRESETS[] = {
    {"jdk.GarbageCollection", ON},
    {"jdk.YoungGarbageCollection", ON},
    {"jdk.OldGarbageCollection", ON},
    {"jdk.GCHeapSummary", ON},
    {"jdk.GCPhasePause", ON},
    {"jdk.GCPhaseConcurrent", ON},
    {"jdk.GCCPUTime", ON},
    {"jdk.GCLocker", OVER("10 ms") STACKS},
    {"jdk.SystemGC", STACKS},
    {"jdk.ConcurrentModeFailure", ON},
    {"jdk.PromotionFailed", ON},
    {"jdk.EvacuationFailed", ON},
    {"jdk.ZAllocationStall", OVER("10 ms") STACKS, STACKS},
    {"jdk.MetaspaceOOM", STACKS},
    {"jdk.MetaspaceSummary", NULL, ON},
    {"jdk.GCPhasePauseLevel1", NULL, ON},
    {"jdk.GCPhaseConcurrentLevel1", NULL, ON},
    {"jdk.GCReferenceStatistics", NULL, ON},
    {"jdk.G1GarbageCollection", NULL, ON},
    {"jdk.G1HeapSummary", NULL, ON},
    {"jdk.PSHeapSummary", NULL, ON},
    {"jdk.AllocationRequiringGC", NULL, STACKS},
    {"jdk.HeapDump", STACKS},
    {"jdk.NativeMemoryUsageTotal", EVERY("10 s"), EVERY("1 s")},
    {"jdk.NativeMemoryUsage", EVERY("30 s"), EVERY("5 s")},
    {"jdk.PhysicalMemory", EVERY("everyChunk")},

    {"jdk.SafepointBegin", ON},
    {"jdk.SafepointEnd", ON},
    {"jdk.SafepointStateSynchronization", OVER("1 ms"), ON},
    {"jdk.ExecuteVMOperation", OVER("1 ms"), ON},

    {"jdk.Compilation", OVER("20 ms"), OVER("1 ms")},
    {"jdk.CompilationFailure", NULL, ON},
    {"jdk.CompilerStatistics", EVERY("1 s")},
    {"jdk.Deoptimization", NO_STACKS, STACKS},
    {"jdk.CodeCacheStatistics", EVERY("everyChunk"), EVERY("5 s")},
    {"jdk.CodeCacheFull", ON},

    {"jdk.ClassLoad", OVER("1 ms") NO_STACKS, OVER("0 ms") NO_STACKS},
    {"jdk.ClassLoadingStatistics", EVERY("1 s")},
    {"jdk.ClassUnload", NULL, ON},
    {"jdk.RedefineClasses", NO_STACKS},
    {"jdk.RetransformClasses", NO_STACKS},

    {"jdk.ThreadStart", STACKS},
    {"jdk.ThreadEnd", ON},
    {"jdk.ProcessStart", STACKS},
    {"jdk.JavaThreadStatistics", EVERY("1 s")},
    {"jdk.CPULoad", EVERY("1 s")},
    {"jdk.ThreadCPULoad", NULL, EVERY("10 s")},
    {"jdk.ThreadAllocationStatistics", NULL, EVERY("everyChunk")},
    {"jdk.Shutdown", STACKS},
    {"jdk.DataLoss", ON},

    {"jdk.OSInformation", ONCE},
    {"jdk.CPUInformation", ONCE},
    {"jdk.VirtualizationInformation", ONCE},
    {"jdk.ContainerConfiguration", ONCE},
    {"jdk.InitialSystemProperty", ONCE},
    {"jdk.InitialEnvironmentVariable", ONCE},
    {"jdk.JavaAgent", ONCE},
    {"jdk.NativeAgent", ONCE},
    {"jdk.NativeLibrary", ONCE},
    {"jdk.GCConfiguration", ONCE},
    {"jdk.GCHeapConfiguration", ONCE},
    {"jdk.GCSurvivorConfiguration", ONCE},
    {"jdk.GCTLABConfiguration", ONCE},
    {"jdk.YoungGenerationConfiguration", ONCE},
    {"jdk.CompilerConfiguration", ONCE},
    {"jdk.CodeCacheConfiguration", ONCE},
    {"jdk.BooleanFlag", ONCE},
    {"jdk.IntFlag", ONCE},
    {"jdk.UnsignedIntFlag", ONCE},
    {"jdk.LongFlag", ONCE},
    {"jdk.UnsignedLongFlag", ONCE},
    {"jdk.DoubleFlag", ONCE},
    {"jdk.StringFlag", ONCE},
};

const size_t JDK_PRESET_COUNT = COUNT_OF(JDK_PRESETS);

static const struct {
    const char *pattern;
    enum source_id source;
} REPLACED[] = {
    {"jdk.ExecutionSample", SOURCE_ID_CPU},
    {"jdk.NativeMethodSample", SOURCE_ID_CPU},
    {"jdk.CPUTimeSample*", SOURCE_ID_CPU},
    {"jdk.ObjectAllocation*", SOURCE_ID_ALLOC},
    {"jdk.OldObjectSample", SOURCE_ID_LIVE},
    {"jdk.JavaMonitorEnter", SOURCE_ID_LOCK},
    {"jdk.ThreadPark", SOURCE_ID_LOCK},
    {"jdk.File*", SOURCE_ID_IO},
    {"jdk.Socket*", SOURCE_ID_IO},
    {"jdk.JavaExceptionThrow", SOURCE_ID_EXCEPTIONS},
    {"jdk.JavaErrorThrow", SOURCE_ID_EXCEPTIONS},
    {"jdk.ProcessStart", SOURCE_ID_PROCESS},
};

enum source_id jdk_event_replacement(const char *name) {
    for (size_t i = 0; i < COUNT_OF(REPLACED); i++) {
        if (pattern_matches(REPLACED[i].pattern, name))
            return REPLACED[i].source;
    }
    return SOURCE_ID_COUNT;
}
