#include "import/feed.h"

#include "schema/events/live.h"

#include <inttypes.h>

static double number_in(struct jfr_value event, const char *field) {
    double number = 0;
    jfr_number(jfr_get(event, field), &number);
    return number;
}

/* The sample stands for all the bytes of its TLAB or interval, in objects of its own size. */
static bool weigh_tlab(struct jfr_value event, struct sample *sample) {
    double size = number_in(event, "allocationSize");
    sample->weight = sample->weight > 0 ? sample->weight : size;
    if (size > 0)
        sample->amount = sample->weight / size;
    return true;
}

static bool count_one_object(struct jfr_value event, struct sample *sample) {
    (void)event;
    sample->amount = 1;
    return true;
}

/* Datadog's `weight` is the number of objects that the sampled one stands for. */
static bool weigh_datadog_object(struct jfr_value event, struct sample *sample) {
    double objects = number_in(event, "weight");
    sample->amount = objects > 0 ? objects : 1;
    sample->weight *= sample->amount;
    return true;
}

/* A read at the end of a stream reports -1 bytes. */
static bool clamp_bytes(struct jfr_value event, struct sample *sample) {
    (void)event;
    sample->amount = sample->amount < 0 ? 0 : sample->amount;
    return true;
}

/* Most parks are idle threads waiting for work. Only a park on a lock is a wait for one. */
static bool is_parked_on_lock(struct jfr_value event, struct sample *sample) {
    (void)sample;
    struct buffer name = {0};
    jfr_text(jfr_get(event, "parkedClass"), &name);
    const char *blocker = buffer_text(&name);
    bool is_lock = strstr(blocker, "Lock") || strstr(blocker, "Semaphore");
    buffer_free(&name);
    return is_lock;
}

static void compose_peer(struct jfr_value event, struct buffer *out) {
    size_t start = out->size;
    jfr_text(jfr_get(event, "host"), out);
    if (out->size == start)
        jfr_text(jfr_get(event, "address"), out);
    buffer_printf(out, ":%" PRId64, jfr_integer_or(jfr_get(event, "port"), 0));
}

static void compose_old_class(struct jfr_value event, struct buffer *out) {
    jfr_text(jfr_get(event, "object.type"), out);
}

static const struct feed FEEDS[] = {
    {"jdk.CPUTimeSample", "cpu", .weight = "samplingPeriod"},
    {"jdk.ExecutionSample", "cpu", .rank = 1, .timer = TIMER_EXECUTION},
    {"datadog.ExecutionSample", "cpu", .timer = TIMER_CPU, .count = "weight"},

    {"profiler.WallClockSample", "wall", .rank = 1, .timer = TIMER_WALL, .count = "samples",
     .span = "timeSpan"},
    {"profiler.WallClockSleeping", "wall", .rank = 1, .timer = TIMER_WALL, .count = "samples"},
    {"datadog.MethodSample", "wall", .timer = TIMER_WALL, .count = "weight"},

    {"jdk.ObjectAllocationInNewTLAB", "alloc", .weight = "tlabSize", .keys = {{"objectClass"}},
     .adjust = weigh_tlab},
    {"jdk.ObjectAllocationOutsideTLAB", "alloc", .weight = "allocationSize",
     .keys = {{"objectClass"}}, .adjust = count_one_object},
    {"jdk.ObjectAllocationSample", "alloc", .rank = 1, .weight = "weight",
     .keys = {{"objectClass"}}},
    {"datadog.ObjectSample", "alloc", .weight = "size", .keys = {{"objectClass"}},
     .adjust = weigh_datadog_object},

    {"profiler.LiveObject", "live", .weight = "allocationSize", .keys = {{"objectClass"}},
     .adjust = count_one_object},
    {"datadog.HeapLiveObject", "live", .is_snapshot = true, .weight = "size",
     .keys = {{"objectClass"}}, .adjust = weigh_datadog_object},
    {"jdk.OldObjectSample", "live", .rank = 1, .is_snapshot = true, .weight = "objectSize",
     .keys = {{.compose = compose_old_class}}, .adjust = count_one_object},

    {"profiler.Malloc", "nativemem", .weight = "size"},

    {"jdk.JavaMonitorEnter", "lock", .weight = "duration", .keys = {{"monitorClass"}}},
    {"jdk.ThreadPark", "lock", .weight = "duration", .keys = {{"parkedClass"}},
     .adjust = is_parked_on_lock},
    {"profiler.NativeLock", "lock", .weight = "duration", .keys = {{.text = "[native lock]"}}},

    {"jdk.FileRead", "io", .weight = "duration", .amount = "bytesRead",
     .keys = {{.text = "file"}, {.text = "read"}, {"path"}}, .adjust = clamp_bytes},
    {"jdk.FileWrite", "io", .weight = "duration", .amount = "bytesWritten",
     .keys = {{.text = "file"}, {.text = "write"}, {"path"}}, .adjust = clamp_bytes},
    {"jdk.FileForce", "io", .weight = "duration",
     .keys = {{.text = "file"}, {.text = "sync"}, {"path"}}},
    {"jdk.SocketRead", "io", .weight = "duration", .amount = "bytesRead",
     .keys = {{.text = "socket"}, {.text = "read"}, {.compose = compose_peer}},
     .adjust = clamp_bytes},
    {"jdk.SocketWrite", "io", .weight = "duration", .amount = "bytesWritten",
     .keys = {{.text = "socket"}, {.text = "write"}, {.compose = compose_peer}},
     .adjust = clamp_bytes},

    {"jdk.JavaExceptionThrow", "exceptions", .keys = {{"thrownClass"}}},
    {"datadog.ExceptionSample", "exceptions", .rank = 1, .keys = {{"type"}}},
    {"jdk.JavaErrorThrow", "exceptions", .rank = 2, .keys = {{"thrownClass"}}},

    {"jdk.MethodTrace", "trace", .weight = "duration", .leaf = "method"},
};

static const struct feed *find_row(const char *type) {
    for (size_t i = 0; i < COUNT_OF(FEEDS); i++) {
        if (strcmp(FEEDS[i].type, type) == 0)
            return &FEEDS[i];
    }
    return NULL;
}

bool feed_may_serve(const struct feed *feed, const char *profile) {
    return strcmp(feed->profile, profile) == 0 ||
           (strcmp(feed->profile, "lock") == 0 && strcmp(profile, "holders") == 0) ||
           (feed->timer == TIMER_EXECUTION &&
            (strcmp(profile, "wall") == 0 || strcmp(profile, "counter") == 0));
}

bool feed_is_known(const char *type) {
    return find_row(type) != NULL;
}

static void read_annotations(const struct jfr_type *type, struct feed *feed,
                             struct profile *profile) {
    size_t keys = 0;
    bool has_amount = false;
    for (const struct jfr_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        if (field->role == JFR_ROLE_WEIGHT) {
            feed->weight = field->name;
            profile->unit = field->unit == JFR_TIMESPAN ? UNIT_NANOSECONDS
                            : field->unit == JFR_BYTES  ? UNIT_BYTES
                                                        : UNIT_NONE;
        } else if (field->role == JFR_ROLE_COUNT) {
            feed->count = field->name;
            feed->counts_observations = false;
        } else if (field->role == JFR_ROLE_AMOUNT && !has_amount) {
            feed->amount = field->name;
            has_amount = true;
        } else if (field->role == JFR_ROLE_KEY && keys < SAMPLE_MAX_KEYS) {
            profile->keys[keys] = profile->keys[keys] ? profile->keys[keys] : field->name;
            feed->keys[keys++].field = field->name;
        }
    }
}

bool feed_of(const struct jfr_type *type, struct feed *feed, struct profile *profile) {
    const struct feed *row = type->profile ? NULL : find_row(type->name);
    if (row && row->weight && !jfr_field_named(type, row->weight))
        row = NULL; /* An older JDK's form of the event, which cannot be weighed. */
    const char *name = row ? row->profile : type->profile;
    const struct profile *known = name ? profile_named(name) : NULL;
    *profile = known ? *known
                     : (struct profile){.name = name ? name : type->name,
                                        .title = type->label ? type->label : type->name};
    if (row) {
        *feed = *row;
        return true;
    }
    *feed = (struct feed){type->name, profile->name, .amount = profile->amount};
    if (name) {
        feed->rank = -1;         /* The JDK's events beside it tell of the same things. */
        feed->count = "samples"; /* In stacks that were converted from another format. */
        feed->span = "timeSpan";
        profile->has_states = strcmp(name, "wall") == 0 && jfr_field_named(type, "state");
        feed->counts_observations = true;
        read_annotations(type, feed, profile);
        feed->is_snapshot = strcmp(type->name, LIVE_OBJECTS_NAME) == 0;
    }
    return name != NULL;
}

static const struct jfr_field *first_field(const struct jfr_type *type, const char *name,
                                           const char *other_name) {
    const struct jfr_field *field = jfr_field_named(type, name);
    return field ? field : jfr_field_named(type, other_name);
}

struct event_fields event_fields_of(const struct jfr_type *type) {
    struct event_fields fields = {
        .time = jfr_field_named(type, "startTime"),
        .duration = jfr_field_named(type, "duration"),
        .thread = first_field(type, "sampledThread", "eventThread"),
        .stack = jfr_field_named(type, "stackTrace"),
        .state = jfr_field_named(type, "state"),
        .context = first_field(type, "context", "localRootSpanId"),
    };
    /* Periodic events about a thread, such as its allocation, are emitted by another. */
    const struct jfr_field *subject = jfr_field_named(type, "thread");
    if (!fields.thread && subject && strcmp(subject->type->name, "java.lang.Thread") == 0)
        fields.thread = subject;
    return fields;
}
