#include "views/jvm/origins.h"

#include "jfr/read/value.h"

#include <math.h>

/* A recorder's clock starts with its JVM, but drifts against the time of day. */
#define CLOCK_SLACK_NS 5e6
#define CLOCK_DRIFT 1e-4
/* Another recorder in the same JVM gives the start of the process, which is a little earlier. */
#define START_SLACK_NS 5e9

struct known_jvm {
    int64_t start_ns, pid;  /* 0 when unknown. */
    double clock_ns;        /* The time of its recorder's tick 0. */
    bool is_jdk_recorder;   /* And not a profiler's. */
    int64_t from_ns, to_ns; /* Of its first chunk. */
    uint32_t copy;          /* How often the input held its chunks before. */
};

struct period {
    uint32_t jvm;
    int64_t start_ns, end_ns;
};

static struct known_jvm describe(const struct jfr_chunk *chunk, struct period period) {
    struct known_jvm jvm = {.clock_ns = (double)chunk->header.start_ns -
                                        (double)chunk->header.start_ticks * chunk->ns_per_tick,
                            .is_jdk_recorder =
                                jfr_type_named(&chunk->types, "jdk.GarbageCollection") &&
                                !jfr_type_named(&chunk->types, "ijen.QualityNote"),
                            .from_ns = period.start_ns,
                            .to_ns = period.end_ns};
    const struct jfr_type *type = jfr_type_named(&chunk->types, "jdk.JVMInformation");
    if (!type || type->event_count == 0)
        return jvm;
    struct jfr_chunk walked = *chunk;
    bool *wanted = memory_zeroed(chunk->types.count, sizeof *wanted);
    wanted[type->index] = true;
    struct jfr_events events = jfr_events_of(&walked, wanted);
    struct jfr_event event;
    if (jfr_events_next(&events, &event)) {
        jvm.start_ns = jfr_integer_or(jfr_get(jfr_event_value(chunk, &event), "jvmStartTime"), 0);
        jvm.pid = jfr_integer_or(jfr_get(jfr_event_value(chunk, &event), "pid"), 0);
    }
    free(wanted);
    return jvm;
}

static bool is_same(const struct known_jvm *a, const struct known_jvm *b) {
    bool is_other_recorder = a->is_jdk_recorder != b->is_jdk_recorder;
    if (a->copy != b->copy || (a->pid != 0 && b->pid != 0 && a->pid != b->pid))
        return false;
    if (a->start_ns != 0 && b->start_ns != 0)
        return a->start_ns == b->start_ns ||
               (a->pid != 0 && is_other_recorder &&
                fabs((double)a->start_ns - (double)b->start_ns) < START_SLACK_NS);
    /* A profiler may run the JDK's recorder beside itself, and describe the JVM for both. */
    if (is_other_recorder)
        return a->from_ns <= b->to_ns && b->from_ns <= a->to_ns;
    return fabs(a->clock_ns - b->clock_ns) <
           CLOCK_SLACK_NS + CLOCK_DRIFT * fabs((double)b->from_ns - a->clock_ns);
}

static uint32_t identify(struct origins *origins, const struct jfr_chunk *chunk,
                         struct period period) {
    struct known_jvm jvm = describe(chunk, period);
    uint64_t fingerprint = jfr_fingerprint(&chunk->header, chunk->bytes);
    jvm.copy = map_get(&origins->copies_by_chunk, fingerprint);
    memory_require(map_put(&origins->copies_by_chunk, fingerprint, jvm.copy + 1));
    bool continues = jvm.start_ns == 0 && chunk->header.start_ns == origins->last_end_ns &&
                     origins->last_jvm != 0 &&
                     origins->jvms.items[origins->last_jvm - 1].copy == jvm.copy;
    uint32_t number = continues ? origins->last_jvm : 0;
    for (uint32_t i = 0; number == 0 && i < origins->jvms.count; i++)
        number = is_same(&origins->jvms.items[i], &jvm) ? i + 1 : 0;
    if (number == 0) {
        ARRAY_PUSH(origins->jvms, jvm);
        return (uint32_t)origins->jvms.count;
    }
    struct known_jvm *known = &origins->jvms.items[number - 1];
    if (known->start_ns == 0 && known->is_jdk_recorder == jvm.is_jdk_recorder) {
        known->start_ns = jvm.start_ns;
        known->pid = jvm.pid;
    }
    return number;
}

uint32_t origins_add(struct origins *origins, const struct jfr_chunk *chunk, bool is_recording) {
    struct period period = {.start_ns = chunk->header.start_ns};
    if (__builtin_add_overflow(period.start_ns, chunk->header.duration_ns, &period.end_ns))
        period.end_ns = period.start_ns;
    period.jvm = identify(origins, chunk, period);
    origins->last_jvm = period.jvm;
    origins->last_end_ns = period.end_ns;
    if (is_recording)
        ARRAY_PUSH(origins->periods, period);
    return period.jvm;
}

static int compare_periods(const void *left, const void *right) {
    const struct period *a = left;
    const struct period *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

int64_t origins_elapsed_ns(struct origins *origins, uint32_t jvm, int64_t from_ns, int64_t to_ns) {
    uint64_t elapsed_ns = 0;
    if (origins->periods.count > origins->sorted_periods)
        qsort(origins->periods.items, origins->periods.count, sizeof(struct period),
              compare_periods);
    origins->sorted_periods = origins->periods.count;
    for (size_t i = 0; i < origins->periods.count; i++) {
        struct period period = origins->periods.items[i];
        if (period.jvm != jvm)
            continue;
        if (period.end_ns <= period.start_ns)
            return 0;
        int64_t start_ns = period.start_ns > from_ns ? period.start_ns : from_ns;
        int64_t end_ns = period.end_ns < to_ns ? period.end_ns : to_ns;
        if (end_ns > start_ns) {
            elapsed_ns += (uint64_t)end_ns - (uint64_t)start_ns;
            from_ns = end_ns;
        }
    }
    return (int64_t)min_u64(elapsed_ns, INT64_MAX);
}

void origins_free(struct origins *origins) {
    free(origins->jvms.items);
    free(origins->periods.items);
    map_free(&origins->copies_by_chunk);
    *origins = (struct origins){0};
}
