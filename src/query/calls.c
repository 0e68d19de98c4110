#include "query/calls.h"

#include "base/hash.h"
#include "query/events.h"
#include "query/filter.h"

#include <math.h>

struct running_total {
    double calls, total_ns;
};

struct reader {
    struct query *query;
    struct calls *calls;
    /* The JDK's events repeat their totals from the start. */
    struct map by_overload;
    ARRAY(struct running_total) totals;
};

bool calls_fit_samples(const struct query *query) {
    return query->selection.threads.count == 0 && !query->filters_contexts &&
           !query->selection.during && !filter_needs_stacks(&query->selection);
}

static double number_in(const struct event *event, const char *field) {
    struct jfr_value value = jfr_get(event->value, field);
    int64_t number;
    return jfr_integer(value, &number) && number >= 0 ? (double)number : NAN;
}

static void add(double *sum, double amount) {
    *sum = isnan(amount) ? *sum : isnan(*sum) ? amount : *sum + amount;
}

/* NULL when the selection leaves it out. */
static struct method_calls *select_method(struct reader *reader, uint32_t method) {
    struct query *query = reader->query;
    if (!method || !filter_keeps_thread(query, 0) || !filter_keeps_context(query, 0) ||
        query->selection.during ||
        !filter_keeps_stack(query, (struct stack){&(struct frame){method}, 1}))
        return NULL;
    ARRAY_EXTEND(reader->calls->methods, (size_t)method + 1);
    struct method_calls *calls = &reader->calls->methods.items[method];
    if (!calls->is_known)
        *calls = (struct method_calls){true, false, false, NAN, NAN, NAN, NAN, NAN};
    return calls;
}

static bool is_in_time(const struct reader *reader, const struct event *event) {
    return event->time_ns >= reader->query->from_ns && event->time_ns <= reader->query->to_ns;
}

static void add_durations(struct method_calls *method, const char *text) {
    enum { MAX_BUCKETS = 2048 };
    size_t at = 0;
    method->lacks_durations |= !text;
    for (char *end; text && *text; text = end) {
        struct duration_bucket bucket = {(double)strtoll(text, &end, 10)};
        if (*end != ':' || method->durations.count == MAX_BUCKETS) {
            method->lacks_durations = true;
            return;
        }
        bucket.calls = (double)strtoll(end + 1, &end, 10);
        while (at < method->durations.count && method->durations.items[at].ns < bucket.ns)
            at++;
        if (at == method->durations.count || method->durations.items[at].ns != bucket.ns) {
            ARRAY_PUSH(method->durations, bucket);
            struct duration_bucket *place = method->durations.items + at;
            memmove(place + 1, place, (method->durations.count - 1 - at) * sizeof *place);
            *place = (struct duration_bucket){bucket.ns};
        }
        method->durations.items[at].calls += bucket.calls;
    }
}

static bool text_is(struct event *event, const char *field, const char *expected) {
    const char *text = event_text(event, field);
    return text && strcmp(text, expected) == 0;
}

static void take_own(struct reader *reader, struct event *event) {
    struct stack stack = is_in_time(reader, event) ? event_stack(event) : (struct stack){0};
    struct method_calls *method = select_method(reader, stack.depth ? stack.frames[0].method : 0);
    if (!method)
        return;
    reader->calls->has_counts = true;
    add(&method->calls, number_in(event, "calls"));
    add(&reader->calls->probes_ns, number_in(event, "probeTime"));
    if (text_is(event, "timing", "none"))
        return;
    method->is_estimated |= text_is(event, "timing", "estimated");
    reader->calls->is_cpu_time |= text_is(event, "clock", "cpu");
    add(&method->total_ns, number_in(event, "totalTime"));
    add(&method->self_ns, number_in(event, "selfTime"));
    add(&method->overhead_ns, number_in(event, "overhead"));
    add_durations(method, event_text(event, "durations"));
    if (method->durations.count > 0 || method->lacks_durations) /* Else none has returned yet. */
        method->max_ns = fmax(method->max_ns, number_in(event, "maximum"));
}

static void take_jdk(struct reader *reader, struct event *event) {
    uint32_t id = event_method(event, "method");
    uint64_t key = hash_mix(hash_mix(id, event_name(event, "method.descriptor")),
                            event_name(event, "method.type.classLoader.name"));
    if (!map_get(&reader->by_overload, key)) {
        ARRAY_PUSH(reader->totals, (struct running_total){0});
        memory_require(map_put(&reader->by_overload, key, (uint32_t)reader->totals.count));
    }
    struct running_total *last = &reader->totals.items[map_get(&reader->by_overload, key) - 1];
    struct running_total now = {number_in(event, "invocations")};
    now.total_ns = now.calls * number_in(event, "average");
    if (now.calls < last->calls) /* Another recording began. */
        *last = (struct running_total){0};
    struct method_calls *method = is_in_time(reader, event) ? select_method(reader, id) : NULL;
    if (method) {
        reader->calls->has_counts = true;
        add(&method->calls, now.calls - last->calls);
        add(&method->total_ns, now.total_ns - last->total_ns);
        method->max_ns = fmax(method->max_ns, number_in(event, "maximum"));
    }
    *last = (struct running_total){fmax(now.calls, 0), fmax(now.total_ns, 0)};
}

static const char *text_in(struct event *event, const char *field) {
    struct cell cell = event_cell(event, field);
    return cell.kind == CELL_TEXT ? cell.text : NULL;
}

static void take_left_alone(struct reader *reader, struct event *event) {
    const char *owner = text_in(event, "owner");
    const char *name = text_in(event, "method");
    struct method_calls *method =
        owner && name ? select_method(reader, model_intern_method(&reader->query->model,
                                                                  METHOD_JAVA, owner, name))
                      : NULL;
    if (method)
        method->why_left_alone = text_in(event, "reason");
}

static bool take(void *context, struct event *event, struct error *err) {
    (void)err;
    const char *type = event->value.type->name;
    if (strcmp(type, "ijen.MethodCalls") == 0)
        take_own(context, event);
    else if (strcmp(type, "jdk.MethodTiming") == 0)
        take_jdk(context, event);
    else
        take_left_alone(context, event);
    return true;
}

bool query_calls(struct query *query, struct calls *calls, struct error *err) {
    static const char *const TYPES[] = {"ijen.MethodCalls", "ijen.MethodLeftAlone",
                                        "jdk.MethodTiming", NULL};
    struct reader reader = {query, calls};
    struct event_request request = {TYPES, take, &reader, .ignores_selection = true};
    bool ok = query_events(query, &request, err);
    map_free(&reader.by_overload);
    free(reader.totals.items);
    return ok;
}

void calls_free(struct calls *calls) {
    for (size_t i = 0; i < calls->methods.count; i++)
        free(calls->methods.items[i].durations.items);
    free(calls->methods.items);
    *calls = (struct calls){0};
}

double calls_count(const struct calls *calls, uint32_t method) {
    return method < calls->methods.count && calls->methods.items[method].is_known
               ? calls->methods.items[method].calls
               : NAN;
}

double calls_percentile(const struct method_calls *method, double share) {
    double left = 0;
    for (size_t i = 0; i < method->durations.count; i++)
        left += method->durations.items[i].calls * share;
    for (size_t i = 0; i < method->durations.count && !method->lacks_durations; i++) {
        left -= method->durations.items[i].calls;
        if (left < 1e-6)
            return fmin(method->durations.items[i].ns, method->max_ns);
    }
    return NAN;
}
