/* The views of what the JVM ran on and with. Most of these events are repeated in every chunk. */
#include "views/jvm/spec.h"

#include <inttypes.h>
#include <stdio.h>

/* A flag is a number and not a quantity. An unsigned one may not fit a cell's integer. */
static struct cell flag_value(struct event *event, struct names *names) {
    const char *path = jfr_field_named(event->value.type, "value") ? "value" : "newValue";
    struct cell cell = event_cell(event, path);
    if (cell.kind == CELL_INTEGER && cell.integer < 0 &&
        strstr(event->value.type->name, "Unsigned")) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)cell.integer);
        return text_cell_in(names, digits);
    }
    return cell.type == COLUMN_COUNT ? cell_typed(cell, COLUMN_ID) : cell;
}

/* A setting names its event type by the id that the type has in the chunk. */
static struct cell setting_event(struct event *event, struct names *names) {
    if (jfr_field_named(event->value.type, "path"))
        return event_cell(event, "path");
    int64_t id = jfr_integer_or(jfr_get(event->value, "id"), -1);
    const struct jfr_type *type = jfr_type_by_id(&event->value.chunk->types, (uint64_t)id);
    return type ? text_cell_in(names, type->name) : cell_null();
}

/* As "name=value". Format 0.9 has one event with all of a type's settings. */
static struct cell setting_text(struct event *event, struct names *names) {
    struct buffer text = {0};
    if (jfr_field_named(event->value.type, "path")) {
        buffer_printf(&text, "enabled=%s, stackTrace=%s",
                      jfr_integer_or(jfr_get(event->value, "enabled"), 0) ? "true" : "false",
                      jfr_integer_or(jfr_get(event->value, "stacktrace"), 0) ? "true" : "false");
        static const char *const TIMES[] = {"threshold", "period"};
        for (size_t i = 0; i < COUNT_OF(TIMES); i++) {
            int64_t ns = jfr_integer_or(jfr_get(event->value, TIMES[i]), 0);
            if (ns > 0)
                buffer_printf(&text, ", %s=%s", TIMES[i], units_format(UNIT_NANOSECONDS, ns).text);
        }
    } else {
        jfr_text(jfr_get(event->value, "name"), &text);
        buffer_append_byte(&text, '=');
        jfr_text(jfr_get(event->value, "value"), &text);
    }
    struct cell cell = text_cell_in(names, buffer_text(&text));
    buffer_free(&text);
    return cell;
}

/* clang-format off */
const struct jvm_view ENVIRONMENT_VIEWS[] = {
    {{"jvm-info", "the JVM's version and command line", jvm_view_build},
     "JVMInformation",
     MEASURES({"name", COLUMN_TEXT, LAST, "jvmName"},
              {"version", COLUMN_TEXT, LAST, "jvmVersion"},
              {"pid", COLUMN_ID, LAST, "pid"},
              {"start_ns", COLUMN_TIME, LAST, "jvmStartTime"},
              {"options", COLUMN_TEXT, LAST, "jvmArguments"},
              {"flags", COLUMN_TEXT, LAST, "jvmFlags"},
              {"command", COLUMN_TEXT, LAST, "javaArguments"}),
     FACTS, .is_upright = true},

    {{"system", "the operating system and the processors", jvm_view_build},
     "OSInformation CPUInformation VirtualizationInformation",
     MEASURES({"os", COLUMN_TEXT, LAST, "osVersion"},
              {"virtualization", COLUMN_TEXT, LAST, "name", "VirtualizationInformation"},
              {"cpu", COLUMN_TEXT, LAST, "cpu", "CPUInformation"},
              {"sockets", COLUMN_COUNT, LAST, "sockets", "CPUInformation"},
              {"cores", COLUMN_COUNT, LAST, "cores", "CPUInformation"},
              {"hardware_threads", COLUMN_COUNT, LAST, "hwThreads", "CPUInformation"}),
     FACTS, .is_upright = true},

    {{"container", "the container's limits", jvm_view_build},
     "ContainerConfiguration",
     MEASURES({"type", COLUMN_TEXT, LAST, "containerType"},
              {"cpus", COLUMN_COUNT, LAST, "effectiveCpuCount"},
              {"cpu_quota_ns", COLUMN_DURATION, LAST, "cpuQuota"},
              {"cpu_period_ns", COLUMN_DURATION, LAST, "cpuSlicePeriod"},
              {"cpu_shares", COLUMN_COUNT, LAST, "cpuShares"},
              {"memory_limit_bytes", COLUMN_BYTES, LAST, "memoryLimit"},
              {"memory_soft_limit_bytes", COLUMN_BYTES, LAST, "memorySoftLimit"},
              {"memory_and_swap_limit_bytes", COLUMN_BYTES, LAST, "swapMemoryLimit"},
              {"host_memory_bytes", COLUMN_BYTES, LAST, "hostTotalMemory"}),
     FACTS, .is_upright = true, .condition = "on JDK 17 or later in a container"},

    {{"container-usage", "the container's CPU time, throttling and memory", jvm_view_build},
     "ContainerCPUUsage ContainerCPUThrottling ContainerMemoryUsage",
     MEASURES({"period_ns", COLUMN_DURATION, GROWTH, "startTime"},
              {"cpu_ns", COLUMN_DURATION, GROWTH, "cpuTime"},
              {"slices", COLUMN_COUNT, GROWTH, "cpuElapsedSlices", "*"},
              {"throttled_slices", COLUMN_COUNT, GROWTH, "cpuThrottledSlices", "*"},
              {"throttled_ns", COLUMN_DURATION, GROWTH, "cpuThrottledTime", "*"},
              {"memory_bytes", COLUMN_BYTES, LAST, "memoryUsage", "*"},
              {"peak_memory_bytes", COLUMN_BYTES, MOST, "memoryUsage", "*"}),
     .is_upright = true, .condition = "on JDK 17 or later in a container"},

    {{"flags", "the JVM's flags, as last set", jvm_view_build},
     "BooleanFlag *Flag *FlagChanged",
     MEASURES({"name", COLUMN_TEXT, KEY, "name"},
              {"origin", COLUMN_TEXT, LAST, "origin", "*"},
              {"value", COLUMN_TEXT, LAST, NULL, "*", .read = flag_value}),
     FACTS, "name"},

    {{"properties", "the system properties at the JVM's start", jvm_view_build},
     "InitialSystemProperty",
     MEASURES({"name", COLUMN_TEXT, KEY, "key"}, {"value", COLUMN_TEXT, LAST, "value"}),
     FACTS, "name"},

    {{"variables", "the environment variables at the JVM's start", jvm_view_build},
     "InitialEnvironmentVariable",
     MEASURES({"name", COLUMN_TEXT, KEY, "key"}, {"value", COLUMN_TEXT, LAST, "value"}),
     FACTS, "name"},

    {{"native-libraries", "the native libraries that were loaded", jvm_view_build},
     "NativeLibrary", MEASURES({"path", COLUMN_NAME, KEY, "name"}), FACTS, "path"},

    {{"agents", "the Java and native agents", jvm_view_build},
     "JavaAgent NativeAgent",
     MEASURES({"name", COLUMN_NAME, KEY, "name"},
              {"options", COLUMN_TEXT, KEY, "options"},
              {"attached", COLUMN_BOOLEAN, KEY, "dynamic"},
              {"startup_ns", COLUMN_DURATION, LAST, "initializationDuration", "*"}),
     FACTS, "name", .condition = "on JDK 21 or later with an agent"},

    {{"recordings", "the recordings that were running", jvm_view_build},
     "ActiveRecording",
     MEASURES({"id", COLUMN_ID, KEY, "id"},
              {"name", COLUMN_TEXT, KEY, "name"},
              {"start_ns", COLUMN_TIME, FIRST, "recordingStart"},
              {"destination", COLUMN_NAME, LAST, "destination"}),
     FACTS, "start_ns"},

    {{"settings", "the recorder's settings, by event type", jvm_view_build},
     "ActiveSetting recordings/recording_setting",
     MEASURES({"event", COLUMN_NAME, KEY, .read = setting_event},
              {"settings", COLUMN_TEXT, LIST_OF, NULL, "*", .read = setting_text}),
     FACTS, "event"},

    {{NULL}},
};
/* clang-format on */
