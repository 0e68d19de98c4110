#include "schema/plan.h"

#include "base/pattern.h"
#include "schema/settings.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* A source that was asked for by name, or the `profile` preset, gets this much more of the file. */
enum { WANTED_BUDGET_FACTOR = 16 };

static bool refuse_event(const char *name, struct error *err) {
    struct suggestion suggestion = {.word = name};
    suggestion_offer(&suggestion, "default");
    for (size_t id = 0; id < SOURCE_ID_COUNT; id++)
        suggestion_offer(&suggestion, CATALOG[id]->name);
    for (size_t i = 0; i < CPU_EVENT_COUNT; i++)
        suggestion_offer(&suggestion, CPU_EVENTS[i].name);
    error_set(err, ERR_USAGE, "unknown event '%s'; ", name);
    if (suggestion.best)
        error_append(err, "did you mean '%s'? ", suggestion.best);
    error_append(err, "%s from default, all", suggestion.best ? "Choose" : "choose");
    for (size_t id = 0; id < SOURCE_ID_COUNT; id++) {
        if (CATALOG[id]->membership != IN_NO_SET)
            error_append(err, ", %s", CATALOG[id]->name);
    }
    for (size_t i = 1; i < CPU_EVENT_COUNT; i++)
        error_append(err, "%s%s", i == 1 ? ", or in place of cpu: " : ", ", CPU_EVENTS[i].name);
    return error_append(err, "; or name a Class.method, or a function as native:NAME");
}

bool plan_add_pattern(struct plan *plan, enum trace_kind kind, const char *text,
                      struct error *err) {
    plan->sources[SOURCE_ID_TRACE].is_on = plan->sources[SOURCE_ID_TRACE].is_named = true;
    return trace_plan_add(&plan->trace, kind, text, err);
}

/* A plain word is more likely a mistyped event, unless the C library has it. */
static const char *function_named(const char *name) {
    if (text_starts_with(name, "native:"))
        return name + strlen("native:");
    bool is_identifier = name[0] && !name[strcspn(name, ".*/#- ")];
    return is_identifier && (strchr(name, '_') || strstr(name, "::") || dlsym(RTLD_DEFAULT, name))
               ? name
               : NULL;
}

static bool add_calls(struct plan *plan, const char *name, struct error *err) {
    const char *function = function_named(name);
    if (!function)
        return name[strcspn(name, "./#")] ? plan_add_pattern(plan, TRACE_STACKS, name, err)
                                          : refuse_event(name, err);
    if (!function[0] || strlen(function) >= sizeof plan->function)
        return error_set(err, ERR_USAGE, "'%.200s' names no function", name);
    if (plan->cpu && (plan->cpu != &CPU_FUNCTION_CALLS || strcmp(plan->function, function) != 0))
        return error_set(err, ERR_USAGE,
                         "events %s and %s need the same sampler; record one at a time",
                         plan_cpu_name(plan), function);
    memcpy(plan->function, function, strlen(function) + 1);
    plan->cpu = &CPU_FUNCTION_CALLS;
    plan->sources[SOURCE_ID_CPU].is_on = plan->sources[SOURCE_ID_CPU].is_named = true;
    return true;
}

static void add_set(struct plan *plan, unsigned membership) {
    for (size_t id = 0; id < SOURCE_ID_COUNT; id++)
        plan->sources[id].is_on |= CATALOG[id]->membership >= membership;
}

bool plan_add_event(struct plan *plan, const char *name, struct error *err) {
    if (strcmp(name, "default") == 0 || strcmp(name, "all") == 0) {
        plan->has_all |= name[0] == 'a';
        add_set(plan, name[0] == 'a' ? IN_ALL : IN_DEFAULT);
        return true;
    }
    const struct cpu_event *event = cpu_event_find(name);
    enum source_id id = event ? SOURCE_ID_CPU : catalog_find(name);
    if (id == SOURCE_ID_TRACE)
        return error_set(err, ERR_USAGE,
                         "say what to trace, as in --trace 'com.shop.*' or --trace auto");
    if (id == SOURCE_ID_REQUEST)
        return error_set(err, ERR_USAGE, "requests come from -e http, or from --span PATTERN");
    if (id == SOURCE_ID_COUNT)
        return add_calls(plan, name, err);
    if (event && plan->cpu && plan->cpu != event)
        return error_set(err, ERR_USAGE,
                         "events %s and %s need the same sampler; record one at a time",
                         plan_cpu_name(plan), event->name);
    plan->cpu = event ? event : plan->cpu;
    plan->sources[id].is_on = plan->sources[id].is_named = true;
    return true;
}

bool plan_set_source(struct plan *plan, enum source_id id, const char *text, struct error *err) {
    const struct source_description *source = CATALOG[id];
    enum unit unit = source->setting.unit;
    int64_t value;
    if (!(unit == UNIT_BYTES ? units_parse_size(text, &value, err)
                             : units_parse_duration(text, 1, &value, err)))
        return error_prefix(err, "the %s of %s", source->setting.name, source->name);
    if (value < source->setting.least || value > source->setting.most) {
        error_set(err, ERR_USAGE, "the %s of %s cannot be %s; give %s to %s", source->setting.name,
                  source->name, text, units_format(unit, source->setting.least).text,
                  units_format(unit, source->setting.most).text);
        if (unit == UNIT_NANOSECONDS && !text[strspn(text, "0123456789")])
            error_append(err, " (a bare number is nanoseconds)");
        return false;
    }
    struct source_plan *chosen = &plan->sources[id];
    chosen->is_on = chosen->is_named = chosen->setting_is_given = true;
    chosen->setting = value;
    return true;
}

/* Unlike sizes, counts go up in thousands. */
static bool parse_count(const char *text, int64_t *count) {
    static const char SUFFIXES[] = "kKmMgG";
    char *end;
    *count = strtoll(text, &end, 10);
    const char *suffix = *end ? strchr(SUFFIXES, *end) : NULL;
    for (ptrdiff_t steps = suffix ? (suffix - SUFFIXES) / 2 + 1 : 0; steps > 0; steps--) {
        if (__builtin_mul_overflow(*count, 1000, count))
            return false;
    }
    return end != text && end[suffix != NULL] == 0 && *count < INT64_MAX;
}

static bool set_cpu_interval(struct plan *plan, const char *text, struct error *err) {
    const struct cpu_event *event = plan->cpu;
    plan->cpu_interval = event->default_interval;
    if (!text[0])
        return true;
    bool is_time = event->unit == UNIT_NANOSECONDS;
    if (is_time && !units_parse_duration(text, 1, &plan->cpu_interval, err))
        return false;
    if (!is_time && !parse_count(text, &plan->cpu_interval))
        return error_set(err, ERR_USAGE,
                         "the interval of %s is a count, not '%s'; write it like 1000 or 10k",
                         event->name, text);
    if (plan->cpu_interval >= event->min_interval)
        return true;
    error_set(err, ERR_USAGE, "interval %s is too short for %s; give at least %s", text,
              event->name, units_format(event->unit, event->min_interval).text);
    if (is_time && !text[strspn(text, "0123456789")])
        error_append(err, " (a bare number is nanoseconds)");
    return false;
}

static bool set_interval(struct plan *plan, const char *text, struct error *err) {
    if (plan->cpu) {
        plan->sources[SOURCE_ID_CPU].is_named |= text[0] != 0;
        return set_cpu_interval(plan, text, err);
    }
    if (!text[0])
        return true;
    /* As in async-profiler, it also serves the one other source that samples. */
    for (enum source_id id = 0; id < SOURCE_ID_COUNT; id++) {
        const char *setting = CATALOG[id]->setting.name;
        if (plan->sources[id].is_on && setting && strcmp(setting, "interval") == 0)
            return plan->sources[id].setting_is_given || plan_set_source(plan, id, text, err);
    }
    if (plan->sources[SOURCE_ID_LOCK].is_named && plan->trace.count == 0)
        return plan->sources[SOURCE_ID_LOCK].setting_is_given ||
               plan_set_source(plan, SOURCE_ID_LOCK, text, err);
    if (trace_plan_has(&plan->trace, TRACE_STACKS))
        return (parse_count(text, &plan->trace.stacks_interval) &&
                plan->trace.stacks_interval > 0) ||
               error_set(
                   err, ERR_USAGE,
                   "the interval of a method is a count of calls, not '%s'; write it like 100",
                   text);
    return error_set(err, ERR_USAGE,
                     "none of these sources has an interval; leave it out, or add the event cpu");
}

static bool finish_trace(struct plan *plan, struct error *err) {
    const struct trace_plan *trace = &plan->trace;
    if ((trace->is_exact || trace->uses_cpu_time) && !trace_plan_has(trace, TRACE_TIME))
        return error_set(err, ERR_USAGE, "--trace-%s needs a --trace PATTERN",
                         trace->is_exact ? "exact" : "cpu");
    if (trace->count > 0 && plan->gentle)
        return error_set(
            err, ERR_USAGE,
            "counting and tracing change classes, which --gentle forbids; leave one out");
    if (!trace_plan_auto(trace))
        return true;
    plan->sources[SOURCE_ID_CPU].is_on = true;
    return !plan->cpu || plan->cpu->unit == UNIT_NANOSECONDS ||
           error_set(err, ERR_USAGE, "--trace auto goes by CPU time; leave the event %s out",
                     plan_cpu_name(plan));
}

/* Spans add to the other sources, and do not replace the default set. */
static bool finish_requests(struct plan *plan, struct error *err) {
    static const enum source_id BEGINNERS[] = {SOURCE_ID_HTTP, SOURCE_ID_JMS, SOURCE_ID_API};
    struct source_plan *requests = &plan->sources[SOURCE_ID_REQUEST];
    requests->is_on = plan->spans.count > 0;
    requests->is_named = false;
    for (size_t i = 0; i < COUNT_OF(BEGINNERS); i++) {
        const struct source_plan *beginner = &plan->sources[BEGINNERS[i]];
        requests->is_on |= beginner->is_on && (!plan->gentle || BEGINNERS[i] == SOURCE_ID_API);
        requests->is_named |= beginner->is_on && beginner->is_named;
    }
    return plan->spans.count == 0 || !plan->gentle ||
           error_set(err, ERR_USAGE,
                     "--span changes classes, which --gentle forbids; leave one out");
}

bool plan_finish(struct plan *plan, const char *interval, enum source_id only_shown,
                 struct error *err) {
    if (!finish_trace(plan, err))
        return false;
    bool has_source = false;
    for (size_t id = 0; id < SOURCE_ID_COUNT; id++)
        has_source |= plan->sources[id].is_on;
    if (!has_source && only_shown != SOURCE_ID_COUNT)
        plan->sources[only_shown].is_on = plan->sources[only_shown].is_named = true;
    else if (!has_source)
        add_set(plan, IN_DEFAULT);
    char chosen_interval[SETTINGS_WORD_BYTES];
    snprintf(chosen_interval, sizeof chosen_interval, "%s", interval);
    if (!settings_apply(plan, chosen_interval, err) || !finish_requests(plan, err))
        return false;
    for (size_t id = 0; id < SOURCE_ID_COUNT; id++) {
        if (!plan->sources[id].setting_is_given)
            plan->sources[id].setting =
                plan->is_detailed ? CATALOG[id]->setting.detailed : CATALOG[id]->setting.usual;
    }
    if (!plan->sources[SOURCE_ID_CPU].is_on)
        plan->cpu = NULL;
    else if (!plan->cpu)
        plan->cpu = cpu_event_find("cpu");
    if (plan->depth == 0)
        plan->depth = PLAN_DEFAULT_DEPTH;
    return set_interval(plan, chosen_interval, err);
}

bool plan_runs_alone(const struct plan *plan, enum source_id id, struct error *err) {
    if (!CATALOG[id]->needs_no_jvm ||
        (id == SOURCE_ID_CPU && plan->cpu->engine == CPU_ENGINE_JVMTI))
        return error_set(err, ERR_UNSUPPORTED, "it needs a JVM");
    return id != SOURCE_ID_WALL || plan->sources[id].is_named || plan->has_all ||
           error_set(err, ERR_UNSUPPORTED,
                     "its signals can cut a sleep short, so without a JVM it has to be named");
}

int64_t plan_bytes_per_second(const struct plan *plan, enum source_id id) {
    if (!plan_wants_detail(plan, id))
        return CATALOG[id]->bytes_per_second;
    /* The interval already bounds what `cpu` writes. */
    return id == SOURCE_ID_CPU ? 0 : CATALOG[id]->bytes_per_second * WANTED_BUDGET_FACTOR;
}

void plan_describe(const struct plan *plan, struct buffer *text) {
    size_t start = text->size;
    if (plan->cpu)
        buffer_printf(text, "%s every %s", plan_cpu_name(plan),
                      units_format(plan->cpu->unit, plan->cpu_interval).text);
    for (size_t id = SOURCE_ID_CPU + 1; id < SOURCE_ID_COUNT; id++) {
        if (id == SOURCE_ID_REQUEST ? plan->spans.count > 0 : plan->sources[id].is_on)
            buffer_printf(text, "%s%s", text->size > start ? ", " : "",
                          id == SOURCE_ID_REQUEST ? "spans" : CATALOG[id]->name);
    }
}
