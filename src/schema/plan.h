/* What to record: the part of the options that the sources and the recorder act on. */
#ifndef IJEN_SCHEMA_PLAN_H
#define IJEN_SCHEMA_PLAN_H

#include "base/buffer.h"
#include "schema/catalog.h"
#include "schema/cpu_event.h"
#include "schema/trace_plan.h"

enum {
    PLAN_DEFAULT_DEPTH = 4096,
    PLAN_MAX_DEPTH = 16384,
    PLAN_FILTER_BYTES = 1024,
    PLAN_SETTINGS_BYTES = 16384,
};

struct source_plan {
    bool is_on;
    bool is_named; /* Asked for by itself, and not only as one of a set. */
    bool setting_is_given;
    int64_t setting; /* Its interval or threshold. */
    /* Of its event types, as bits: those that are left out, and those written with no stack. */
    uint32_t muted, stackless;
};

struct plan {
    struct source_plan sources[SOURCE_ID_COUNT];
    bool has_all;                /* The set of that name was asked for. */
    bool is_detailed;            /* The `profile` preset. */
    const struct cpu_event *cpu; /* NULL exactly when the `cpu` source is off. */
    int64_t cpu_interval;        /* In cpu->unit, and at least cpu->min_interval. */
    int64_t duration_ns;         /* 0 is until stopped. */
    uint32_t depth;              /* Machine frames to walk; inlined ones come on top. */
    bool gentle;                 /* Change no class and no compiled code. */
    /* Thread ids and name patterns, separated by commas. Empty is every thread. */
    char filter[PLAN_FILTER_BYTES];
    struct trace_plan trace;
    struct trace_plan spans;            /* Only its patterns. */
    char function[TRACE_PATTERN_BYTES]; /* The native one whose calls drive `cpu`, or empty. */
    bool keeps_secrets;                 /* Nothing is redacted. */
    bool without_preset;                /* The JDK's events are off unless `settings` say so. */
    char settings[PLAN_SETTINGS_BYTES]; /* Private to settings.c. */
};

/* Switches on a source, a set of them, or what drives `cpu`, as one word of -e does. */
MUST_CHECK bool plan_add_event(struct plan *plan, const char *name, struct error *err);

MUST_CHECK bool plan_add_pattern(struct plan *plan, enum trace_kind kind, const char *text,
                                 struct error *err);

/* Switches on a source that has a setting, and sets that from text such as "10ms". */
MUST_CHECK bool plan_set_source(struct plan *plan, enum source_id id, const char *text,
                                struct error *err);

/* Fills in the defaults. `interval` is the text of -i, or empty. `only_shown` is the one
 * source that the output will show, or SOURCE_ID_COUNT: with no source named, the rest are left
 * out, as they would be thrown away. */
MUST_CHECK bool plan_finish(struct plan *plan, const char *interval, enum source_id only_shown,
                            struct error *err);

/* What drives the `cpu` source, which is on. */
SIGNAL_SAFE static inline const char *plan_cpu_name(const struct plan *plan) {
    return plan->function[0] ? plan->function : plan->cpu->name;
}

/* Whether a source that is on records a program without a JVM; if not, why. */
bool plan_runs_alone(const struct plan *plan, enum source_id id, struct error *err);

/* The source's share of the file; 0 is no limit. */
int64_t plan_bytes_per_second(const struct plan *plan, enum source_id id);

/* Appends "cpu every 10.0 ms, wall, alloc". */
void plan_describe(const struct plan *plan, struct buffer *text);

/* The user has asked for this source, or for detail, so it may cost more. */
static inline bool plan_wants_detail(const struct plan *plan, enum source_id id) {
    return plan->is_detailed || plan->sources[id].is_named;
}

#endif
