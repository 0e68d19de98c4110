#include "query/during.h"

#include "query/events.h"
#include "query/filter.h"

static bool note_call(void *context, struct event *event, struct error *err) {
    (void)err;
    struct query *query = context;
    uint32_t method = event_method(event, "method"); /* The JDK's stack ends at the caller. */
    struct stack stack = method ? (struct stack){0} : event_stack(event);
    method = stack.depth > 0 ? stack.frames[stack.depth - 1].method : method;
    int64_t end_ns;
    if (method && !__builtin_add_overflow(event->time_ns, event->duration_ns, &end_ns) &&
        filter_matches_method(query->selection.during, model_method(&query->model, method)))
        ARRAY_PUSH(query->during, (struct during_span){event->thread, event->time_ns, end_ns});
    return true;
}

static int compare(const void *first, const void *second) {
    const struct during_span *a = first;
    const struct during_span *b = second;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

bool during_prepare(struct query *query, struct error *err) {
    static const char *const TYPES[] = {"ijen.SlowCall", "jdk.MethodTrace", NULL};
    struct event_request request = {TYPES, note_call, query, .ignores_selection = true};
    if (!query->selection.during)
        return true;
    if (!query_events(query, &request, err))
        return false;
    if (query->during.count == 0) {
        recording_warn(query->recording,
                       "the recording has no slow call of '%s'; record with --trace PATTERN:TIME",
                       query->selection.during);
        return true;
    }
    struct during_span *spans = query->during.items;
    qsort(spans, query->during.count, sizeof *spans, compare);
    /* Calls nest, so each is made to last as long as any that began before it. */
    for (size_t i = 1; i < query->during.count; i++) {
        if (spans[i].thread == spans[i - 1].thread && spans[i].end_ns < spans[i - 1].end_ns)
            spans[i].end_ns = spans[i - 1].end_ns;
    }
    return true;
}

bool during_keeps(const struct query *query, uint32_t thread, int64_t time_ns) {
    if (!query->selection.during)
        return true;
    const struct during_span *spans = query->during.items;
    size_t after = 0;
    for (size_t end = query->during.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (compare(&spans[middle], &(struct during_span){thread, time_ns}) <= 0)
            after = middle + 1;
        else
            end = middle;
    }
    return after > 0 && spans[after - 1].thread == thread && time_ns <= spans[after - 1].end_ns;
}
