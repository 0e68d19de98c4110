/* legacy_schema_declare: the types and fields of format 0.9, under the names that they have today,
 * so that every view finds them. An event keeps its old path as its name in the file. */
#include "import/legacy_schema.h"

static const struct {
    const char *old;
    const char *current;
} TYPES[] = {
    {"Class", "java.lang.Class"},
    {"Thread", "java.lang.Thread"},
    {"UTFConstant", "jdk.types.Symbol"},
    {"java/error_throw", "jdk.JavaErrorThrow"},
    {"java/exception_throw", "jdk.JavaExceptionThrow"},
    {"java/file_read", "jdk.FileRead"},
    {"java/file_write", "jdk.FileWrite"},
    {"java/monitor_enter", "jdk.JavaMonitorEnter"},
    {"java/monitor_wait", "jdk.JavaMonitorWait"},
    {"java/object_alloc_in_new_TLAB", "jdk.ObjectAllocationInNewTLAB"},
    {"java/object_alloc_outside_TLAB", "jdk.ObjectAllocationOutsideTLAB"},
    {"java/socket_read", "jdk.SocketRead"},
    {"java/socket_write", "jdk.SocketWrite"},
    {"java/statistics/class_loading", "jdk.ClassLoadingStatistics"},
    {"java/statistics/thread_allocation", "jdk.ThreadAllocationStatistics"},
    {"java/statistics/threads", "jdk.JavaThreadStatistics"},
    {"java/statistics/throwables", "jdk.ExceptionStatistics"},
    {"java/thread_end", "jdk.ThreadEnd"},
    {"java/thread_park", "jdk.ThreadPark"},
    {"java/thread_sleep", "jdk.ThreadSleep"},
    {"java/thread_start", "jdk.ThreadStart"},
    {"os/information", "jdk.OSInformation"},
    {"os/initial_environment_variable", "jdk.InitialEnvironmentVariable"},
    {"os/memory/physical_memory", "jdk.PhysicalMemory"},
    {"os/processor/context_switch_rate", "jdk.ThreadContextSwitchRate"},
    {"os/processor/cpu_information", "jdk.CPUInformation"},
    {"os/processor/cpu_load", "jdk.CPULoad"},
    {"os/processor/cpu_tsc", "jdk.CPUTimeStampCounter"},
    {"os/system_process", "jdk.SystemProcess"},
    {"recordings/buffer_lost", "jdk.DataLoss"},
    {"recordings/recording", "jdk.ActiveRecording"},
    {"vm/class/load", "jdk.ClassLoad"},
    {"vm/class/unload", "jdk.ClassUnload"},
    {"vm/code_cache/config", "jdk.CodeCacheConfiguration"},
    {"vm/code_cache/full", "jdk.CodeCacheFull"},
    {"vm/code_cache/stats", "jdk.CodeCacheStatistics"},
    {"vm/compiler/compilation", "jdk.Compilation"},
    {"vm/compiler/config", "jdk.CompilerConfiguration"},
    {"vm/compiler/failure", "jdk.CompilationFailure"},
    {"vm/compiler/phase", "jdk.CompilerPhase"},
    {"vm/compiler/stats", "jdk.CompilerStatistics"},
    {"vm/flag/boolean", "jdk.BooleanFlag"},
    {"vm/flag/boolean_changed", "jdk.BooleanFlagChanged"},
    {"vm/flag/double_changed", "jdk.DoubleFlagChanged"},
    {"vm/flag/long_changed", "jdk.LongFlagChanged"},
    {"vm/flag/string_changed", "jdk.StringFlagChanged"},
    {"vm/flag/ulong_changed", "jdk.UnsignedLongFlagChanged"},
    {"vm/flag/double", "jdk.DoubleFlag"},
    {"vm/flag/long", "jdk.LongFlag"},
    {"vm/flag/string", "jdk.StringFlag"},
    {"vm/flag/ulong", "jdk.UnsignedLongFlag"},
    {"vm/gc/collector/g1_garbage_collection", "jdk.G1GarbageCollection"},
    {"vm/gc/collector/garbage_collection", "jdk.GarbageCollection"},
    {"vm/gc/collector/old_garbage_collection", "jdk.OldGarbageCollection"},
    {"vm/gc/collector/young_garbage_collection", "jdk.YoungGarbageCollection"},
    {"vm/gc/configuration/gc", "jdk.GCConfiguration"},
    {"vm/gc/configuration/heap", "jdk.GCHeapConfiguration"},
    {"vm/gc/configuration/survivor", "jdk.GCSurvivorConfiguration"},
    {"vm/gc/configuration/tlab", "jdk.GCTLABConfiguration"},
    {"vm/gc/configuration/young_generation", "jdk.YoungGenerationConfiguration"},
    {"vm/gc/detailed/allocation_requiring_gc", "jdk.AllocationRequiringGC"},
    {"vm/gc/detailed/concurrent_mode_failure", "jdk.ConcurrentModeFailure"},
    {"vm/gc/detailed/promotion_failed", "jdk.PromotionFailed"},
    {"vm/gc/detailed/object_count", "jdk.ObjectCount"},
    {"vm/gc/detailed/object_count_after_gc", "jdk.ObjectCountAfterGC"},
    {"vm/gc/heap/metaspace_summary", "jdk.MetaspaceSummary"},
    {"vm/gc/heap/ps_summary", "jdk.PSHeapSummary"},
    {"vm/gc/heap/summary", "jdk.GCHeapSummary"},
    {"vm/gc/phases/pause", "jdk.GCPhasePause"},
    {"vm/gc/phases/pause_level_1", "jdk.GCPhasePauseLevel1"},
    {"vm/gc/phases/pause_level_2", "jdk.GCPhasePauseLevel2"},
    {"vm/gc/phases/pause_level_3", "jdk.GCPhasePauseLevel3"},
    {"vm/gc/reference/statistics", "jdk.GCReferenceStatistics"},
    {"vm/info", "jdk.JVMInformation"},
    {"vm/initial_system_property", "jdk.InitialSystemProperty"},
    {"vm/prof/execution_sample", "jdk.ExecutionSample"},
    {"vm/runtime/execute_vm_operation", "jdk.ExecuteVMOperation"},
    {"vm/runtime/thread_dump", "jdk.ThreadDump"},
};

/* A NULL type stands for any. */
static const struct {
    const char *type;
    const char *old;
    const char *current;
} FIELDS[] = {
    {"java.lang.Thread", "name", "osName"},
    {"jdk.types.Method", "class", "type"},
    {"jdk.types.Method", "signature", "descriptor"},
    {"jdk.types.StackFrame", "line", "lineNumber"},
    {"jdk.types.StackFrame", "bci", "bytecodeIndex"},
    {"jdk.ThreadPark", "klass", "parkedClass"},
    {"jdk.ActiveRecording", "startTime", "recordingStart"},
    {"jdk.ActiveRecording", "duration", "recordingDuration"},
    {NULL, "klass", "monitorClass"},
    {NULL, "class", "objectClass"},
    {NULL, "javalangthread", "thread"},
    {NULL, "compileID", "compileId"},
    {NULL, "old_value", "oldValue"},
    {NULL, "new_value", "newValue"},
    {NULL, "failure", "failureMessage"},
};

/* By content. */
static const struct built_annotation UNITS[] = {
    [1] = {BUILT_DATA_AMOUNT, "BYTES"},
    [2] = {BUILT_TIMESTAMP, "MILLISECONDS_SINCE_EPOCH"},
    [3] = {BUILT_TIMESPAN, "MILLISECONDS"},
    [4] = {BUILT_TIMESPAN, "NANOSECONDS"},
    [5] = {BUILT_TIMESPAN, "TICKS"},
    [6] = {BUILT_ADDRESS},
    [11] = {BUILT_PERCENTAGE},
};

struct declarer {
    const struct legacy_schema *schema;
    struct builder *builder;
    ARRAY(struct built_field) fields;
    struct arena arena;
};

static const char *current_type_name(const char *old) {
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (strcmp(TYPES[i].old, old) == 0)
            return TYPES[i].current;
    }
    return NULL;
}

/* An application's own types, which have no current name, keep the names of their fields. */
static const char *current_field_name(const char *type, const char *old) {
    for (size_t i = 0; type && i < COUNT_OF(FIELDS); i++) {
        if (strcmp(FIELDS[i].old, old) == 0 &&
            (!FIELDS[i].type || strcmp(FIELDS[i].type, type) == 0))
            return FIELDS[i].current;
    }
    return old;
}

static void add_field(struct declarer *declarer, const char *type, const struct legacy_field *old) {
    static const enum built_type NOT_LONG[LEGACY_STRUCT + 1] = {[LEGACY_BOOLEAN] = BUILT_BOOLEAN,
                                                                [LEGACY_FLOAT] = BUILT_FLOAT,
                                                                [LEGACY_DOUBLE] = BUILT_DOUBLE,
                                                                [LEGACY_UTF8] = BUILT_STRING,
                                                                [LEGACY_UTF16] = BUILT_STRING};
    struct built_field field = {current_field_name(type, old->name), NOT_LONG[old->data],
                                .is_array = old->is_array};
    if (old->content < COUNT_OF(UNITS))
        field.annotations[0] = UNITS[old->content];
    if (old->data == LEGACY_STRUCT) {
        field.type = old->inner->id;
    } else if (field.type == 0) {
        field.is_pooled = map_get(&declarer->schema->pools, old->content) != 0;
        field.type = field.is_pooled ? legacy_pool_id(old->content) : BUILT_LONG;
    }
    ARRAY_PUSH(declarer->fields, field);
}

static void add_fields(struct declarer *declarer, const char *type,
                       const struct legacy_structure *structure) {
    for (uint32_t i = 0; i < structure->count; i++)
        add_field(declarer, type, &structure->fields[i]);
}

static void declare(struct declarer *declarer, struct built_class declared) {
    declared.fields.items = declarer->fields.items;
    declared.fields.count = declarer->fields.count;
    builder_declare(declarer->builder, &declared);
    declarer->fields.count = 0;
}

static void declare_event(struct declarer *declarer, const struct legacy_type *type) {
    const char *name = current_type_name(type->name);
    ARRAY_PUSH(declarer->fields, (struct built_field){"startTime", BUILT_LONG,
                                                      .annotations = {{BUILT_TIMESTAMP, "TICKS"}}});
    if (type->has_duration)
        ARRAY_PUSH(declarer->fields,
                   (struct built_field){"duration", BUILT_LONG,
                                        .annotations = {{BUILT_TIMESPAN, "TICKS"}}});
    if (type->has_thread)
        add_field(declarer, NULL,
                  &(struct legacy_field){"eventThread", LEGACY_U4, .content = LEGACY_THREAD});
    if (type->has_stack)
        add_field(declarer, NULL,
                  &(struct legacy_field){"stackTrace", LEGACY_U8, .content = LEGACY_STACK_TRACE});
    add_fields(declarer, name, type->structure);
    declare(declarer, (struct built_class){type->id, type->name, .is_event = true,
                                           .annotations = {{name ? BUILT_CURRENT_NAME : 0, name}}});
}

static void declare_pool(struct declarer *declarer, const struct legacy_type *type) {
    const char *name = current_type_name(type->name);
    name = name ? name : arena_printf(&declarer->arena, "jdk.types.%s", type->name);
    add_fields(declarer, name, type->structure);
    if (type->id == LEGACY_THREAD)
        ARRAY_PUSH(declarer->fields, (struct built_field){"osThreadId", BUILT_LONG});
    declare(declarer, (struct built_class){legacy_pool_id(type->id), name,
                                           .is_simple = declarer->fields.count == 1});
}

/* Nested structures have no names of their own. */
static void declare_nested(struct declarer *declarer, size_t index) {
    const struct legacy_structure *structure = declarer->schema->nested.items[index];
    const char *name = strcmp(structure->fields[0].name, "method") == 0
                           ? "jdk.types.StackFrame"
                           : arena_printf(&declarer->arena, "jdk.types.Structure%zu", index);
    add_fields(declarer, name, structure);
    declare(declarer, (struct built_class){structure->id, name});
}

void legacy_schema_declare(const struct legacy_schema *schema, struct builder *builder) {
    struct declarer declarer = {schema, builder};
    for (size_t i = 0; i < schema->types.count; i++) {
        if (schema->types.items[i].is_event)
            declare_event(&declarer, &schema->types.items[i]);
        else
            declare_pool(&declarer, &schema->types.items[i]);
    }
    for (size_t i = 0; i < schema->nested.count; i++)
        declare_nested(&declarer, i);
    free(declarer.fields.items);
    arena_free(&declarer.arena);
}
