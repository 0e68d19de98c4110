#include "import/timers.h"

#include <stdio.h>

#define JDK_DEFAULT_PERIOD_NS (20 * NS_PER_MS)
#define ASYNC_DEFAULT_CPU_NS (10 * NS_PER_MS)
#define ASYNC_DEFAULT_WALL_NS (50 * NS_PER_MS)

static const char SETTING[] = "jdk.ActiveSetting";
static const char LEGACY_SETTING[] = "recordings/recording_setting";
static const char DATADOG_CONFIG[] = "datadog.DatadogProfilerConfig";

static bool is(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static bool holds_settings(const struct jfr_type *type) {
    return type->event_count > 0 && (is(type->name, SETTING) || is(type->name, LEGACY_SETTING) ||
                                     is(type->name, DATADOG_CONFIG));
}

static void apply_setting(struct timers *timers, bool is_for_samples, const char *name,
                          const char *value) {
    struct error ignored;
    int64_t number = 0;
    if (is(name, "event") || is(name, "jstackdepth")) {
        timers->is_known = true;
        if (is(name, "event"))
            snprintf(timers->event, sizeof timers->event, "%s", value);
    } else if (is_for_samples && units_parse_duration(value, 1, &number, &ignored)) {
        if (is(name, "period") || is(name, "interval")) {
            timers->is_known = true;
            timers->interval = number;
        } else if (is(name, "wall")) {
            timers->is_known = timers->has_wall = true;
            timers->wall_interval_ns = number;
        }
    }
}

struct timers timers_read(struct scan_job *job) {
    struct jfr_chunk *chunk = &job->chunk;
    /* The JDK declares all its event types in every chunk, whether or not they are enabled. */
    struct timers timers = {.is_async = !jfr_type_named(&chunk->types, "jdk.GarbageCollection")};
    struct buffer name = {0};
    struct buffer value = {0};
    bool *wanted = memory_zeroed(chunk->types.count, sizeof *wanted);
    for (size_t i = 0; i < chunk->types.count; i++)
        wanted[i] = holds_settings(&chunk->types.items[i]);
    const struct jfr_type *samples = jfr_type_named(&chunk->types, "jdk.ExecutionSample");

    bool is_readable =
        chunk->is_indexed || !jfr_chunk_needs_constants(chunk, wanted) || scan_index_constants(job);
    struct jfr_events all = jfr_events_of(chunk, wanted);
    for (struct jfr_event event; is_readable && jfr_events_next(&all, &event);) {
        struct jfr_value setting = jfr_event_value(chunk, &event);
        if (is(event.type->name, DATADOG_CONFIG)) {
            timers.is_known = true;
            timers.interval = jfr_integer_or(jfr_get(setting, "cpuInterval"), 0);
            timers.wall_interval_ns = jfr_integer_or(jfr_get(setting, "wallInterval"), 0);
            continue;
        }
        name.size = value.size = 0;
        jfr_text(jfr_get(setting, "name"), &name);
        jfr_text(jfr_get(setting, "value"), &value);
        uint64_t id = (uint64_t)jfr_integer_or(jfr_get(setting, "id"), 0);
        bool is_for_samples = samples && id == samples->id;
        if (is_for_samples && jfr_integer(jfr_get(setting, "period"), &timers.interval))
            timers.is_known = true; /* Format 0.9 has all of a type's settings in one event. */
        apply_setting(&timers, is_for_samples, buffer_text(&name), buffer_text(&value));
    }
    free(wanted);
    buffer_free(&name);
    buffer_free(&value);
    return timers;
}

static double positive_or(int64_t value, int64_t otherwise) {
    return (double)(value > 0 ? value : otherwise);
}

static bool measures_cpu_time(const char *event) {
    static const char *const EVENTS[] = {"", "cpu", "itimer", "ctimer", "cpu-clock", "task-clock"};
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        if (is(event, EVENTS[i]))
            return true;
    }
    return false;
}

struct timer_meaning timers_explain(const struct timers *timers, enum feed_timer timer,
                                    bool is_cpu_state) {
    bool is_all_wall = is(timers->event, "wall");
    if (timer == TIMER_WALL ||
        (timer == TIMER_EXECUTION && (is_all_wall || (timers->has_wall && !is_cpu_state)))) {
        int64_t interval_ns =
            is_all_wall && !timers->has_wall ? timers->interval : timers->wall_interval_ns;
        return (struct timer_meaning){"wall", positive_or(interval_ns, ASYNC_DEFAULT_WALL_NS)};
    }
    if (timer == TIMER_EXECUTION && !measures_cpu_time(timers->event))
        return (struct timer_meaning){"counter", positive_or(timers->interval, 1), timers->event};

    return (struct timer_meaning){
        "cpu", positive_or(timers->interval,
                           timers->is_async ? ASYNC_DEFAULT_CPU_NS : JDK_DEFAULT_PERIOD_NS)};
}
