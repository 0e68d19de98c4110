#include "query/requests.h"

#include "query/events.h"
#include "query/filter.h"
#include "query/request_totals.h"

#include <inttypes.h>

/* Two chunks' clocks differ a little, and two JVMs may use one id. */
#define SAME_START_NS (100 * NS_PER_MS)

struct loading {
    struct query *query;
    struct request_index *index;
    bool picks_requests; /* The selection goes by more than their endpoint. */
    int64_t least_ns;
    int64_t id;
    const char *trace_id;
};

/* An endpoint also matches without its method, and a span without its package. */
static bool is_wanted(const struct patterns *patterns, const char *name) {
    const char *space = strchr(name, ' ');
    bool wanted = patterns->count == 0 || filter_any_matches(patterns, name) ||
                  (space && filter_any_matches(patterns, space + 1));
    for (const char *dot = name; !wanted && !space && (dot = strchr(dot, '.'));)
        wanted = filter_any_matches(patterns, ++dot);
    return wanted;
}

static uint32_t endpoint_named(struct loading *loading, struct event *event) {
    struct request_index *index = loading->index;
    struct names *names = &loading->query->model.names;
    uint32_t name = event_name(event, "endpoint");
    name = name ? name : names_intern(names, bytes_of("(unnamed)"));
    if (!map_get(&index->by_name, name)) {
        const char *text = names_text(names, name);
        ARRAY_PUSH(
            index->endpoints,
            (struct endpoint_record){text, is_wanted(&loading->query->selection.endpoints, text)});
        memory_require(map_put(&index->by_name, name, (uint32_t)index->endpoints.count));
    }
    return map_get(&index->by_name, name) - 1;
}

static int64_t number_in(const struct event *event, const char *field) {
    int64_t number = jfr_integer_or(jfr_get(event->value, field), 0);
    return number < 0 ? 0 : number;
}

static const char *copy_of(struct loading *loading, struct event *event, const char *field) {
    const char *text = event_text(event, field);
    return text && *text ? arena_text(&loading->index->arena, bytes_of(text)) : NULL;
}

static void take_naming(struct endpoint_record *endpoint, struct event *event) {
    const char *fields = event_text(event, "measured");
    for (enum request_sum sum = 0; fields && sum < REQUEST_SUM_COUNT; sum++)
        endpoint->measured |= strstr(fields, REQUEST_SUMS[sum].field) ? 1U << sum : 0;
}

static void take_totals(struct endpoint_record *endpoint, struct event *event) {
    struct request_totals *totals = &endpoint->totals;
    totals->requests += (double)number_in(event, "requests");
    totals->errors += (double)number_in(event, "errors");
    totals->total_ns += (double)number_in(event, "totalTime");
    totals->max_ns =
        (int64_t)max_u64((uint64_t)totals->max_ns, (uint64_t)number_in(event, "maxTime"));
    for (enum request_sum sum = 0; sum < REQUEST_SUM_COUNT; sum++)
        totals->sums[sum] += (double)number_in(event, REQUEST_SUMS[sum].field);
    if (!endpoint->latencies)
        endpoint->latencies = memory_zeroed(LATENCY_BUCKETS, sizeof *endpoint->latencies);
    const char *latencies = event_text(event, "latencies");
    latency_read(latencies ? latencies : "", endpoint->latencies);
}

static bool is_picked(const struct loading *loading, const struct request_record *request) {
    return request->duration_ns >= loading->least_ns &&
           (!loading->id || request->id == loading->id) &&
           (!loading->trace_id ||
            (request->trace_id && strcmp(request->trace_id, loading->trace_id) == 0));
}

static void take_request(struct loading *loading, uint32_t endpoint, struct event *event) {
    struct request_index *index = loading->index;
    const char *outcome = names_text(&loading->query->model.names, event_name(event, "outcome"));
    struct request_record request = {
        .id = (int64_t)context_request_id((uint64_t)event->context),
        .endpoint = endpoint,
        .thread = event->thread,
        .start_ns = event->time_ns,
        .duration_ns = number_in(event, "duration"),
        .outcome = outcome,
        .status = (int)min_u64((uint64_t)number_in(event, "status"), UINT16_MAX),
        .is_running = outcome && strcmp(outcome, OUTCOME_RUNNING) == 0,
        .has_failed = outcome && strcmp(outcome, OUTCOME_FAILED) == 0,
        .stands_for = number_in(event, "standsFor"),
        .trace_id = copy_of(loading, event, "traceId"),
        .labels = copy_of(loading, event, "labels"),
    };
    if (request.start_ns < 0 || request.duration_ns > INT64_MAX - request.start_ns)
        return;
    for (enum request_sum sum = 0; sum < REQUEST_SUM_COUNT; sum++)
        request.sums[sum] = number_in(event, REQUEST_SUMS[sum].field);
    request.is_picked =
        index->endpoints.items[endpoint].is_selected && is_picked(loading, &request);
    request.is_selected = request.is_picked && event_is_selected(event);
    uint32_t known = map_get(&index->by_id, (uint64_t)request.id);
    struct request_record *earlier = known ? &index->requests.items[known - 1] : NULL;
    if (earlier && (earlier->is_running || request.is_running) &&
        llabs(earlier->start_ns - request.start_ns) < SAME_START_NS) {
        if (earlier->is_running &&
            (!request.is_running || earlier->duration_ns < request.duration_ns))
            *earlier = request;
        return;
    }
    ARRAY_PUSH(index->requests, request);
    memory_require(map_put(&index->by_id, (uint64_t)request.id, (uint32_t)index->requests.count));
}

static bool take(void *context, struct event *event, struct error *err) {
    (void)err;
    struct loading *loading = context;
    struct request_index *index = loading->index;
    const char *type = event->value.type->name;
    if (event->context == 0)
        return true;
    uint32_t endpoint = endpoint_named(loading, event);
    if (!text_starts_with(type, "ijen.")) {
        memory_require(map_put(&index->by_foreign_context, (uint64_t)event->context, endpoint + 1));
        return true;
    }
    memory_require(
        map_put(&index->by_key, context_endpoint_key((uint64_t)event->context), endpoint + 1));
    if (strcmp(type, REQUEST_EVENT.name) == 0)
        take_request(loading, endpoint, event);
    else if (strcmp(type, ENDPOINT_EVENT.name) == 0)
        take_naming(&index->endpoints.items[endpoint], event);
    else if (!loading->picks_requests && index->endpoints.items[endpoint].is_selected)
        take_totals(&index->endpoints.items[endpoint], event);
    return true;
}

static bool read_options(struct loading *loading, struct error *err) {
    enum { TRACE_ID_DIGITS = 32 };
    const struct selection *selection = &loading->query->selection;
    loading->picks_requests =
        selection->request || selection->slower_than || query_filters_events(loading->query);
    if (selection->slower_than &&
        !units_parse_duration(selection->slower_than, NS_PER_MS, &loading->least_ns, err))
        return error_prefix(err, "--slower-than");
    const char *text = selection->request;
    if (text && strlen(text) == TRACE_ID_DIGITS && !text[strspn(text, "0123456789abcdef")])
        loading->trace_id = text;
    else if (text &&
             (text[strspn(text, "0123456789")] || (loading->id = strtoll(text, NULL, 10)) <= 0))
        return error_set(
            err, ERR_USAGE,
            "'%s' is no request; give an id that `ijen view requests` shows, or a trace id", text);
    return true;
}

bool requests_load(struct query *query, struct error *err) {
    const char *const types[] = {ENDPOINT_EVENT.name, ENDPOINT_TOTALS_EVENT.name,
                                 REQUEST_EVENT.name, "datadog.Endpoint", NULL};
    if (query->requests)
        return true;
    struct loading loading = {query, query->requests = memory_zeroed(1, sizeof *query->requests)};
    if (!read_options(&loading, err) ||
        !query_events(
            query, &(struct event_request){types, take, &loading, .ignores_selection = true}, err))
        return false;
    request_totals_finish(loading.index, loading.picks_requests);
    return true;
}

const struct request_record *requests_request_of(const struct query *query, int64_t context) {
    const struct request_index *index = query->requests;
    uint64_t id = context_request_id((uint64_t)context);
    uint32_t found = id ? map_get(&index->by_id, id) : 0;
    return found ? &index->requests.items[found - 1] : NULL;
}

const struct endpoint_record *requests_endpoint_of(const struct query *query, int64_t context) {
    const struct request_index *index = query->requests;
    uint32_t key = context_endpoint_key((uint64_t)context);
    uint32_t found = map_get(&index->by_foreign_context, (uint64_t)context);
    found = !found && key ? map_get(&index->by_key, key) : found;
    const struct request_record *request = found ? NULL : requests_request_of(query, context);
    found = request ? request->endpoint + 1 : found;
    return found ? &index->endpoints.items[found - 1] : NULL;
}

bool requests_keep_context(const struct query *query, int64_t context) {
    if (query->requests->only_id)
        return (int64_t)context_request_id((uint64_t)context) == query->requests->only_id;
    if (query->selection.request || query->selection.slower_than) {
        const struct request_record *request = requests_request_of(query, context);
        return request && request->is_picked;
    }
    const struct endpoint_record *endpoint = requests_endpoint_of(query, context);
    return endpoint && endpoint->is_selected;
}

static void explain(struct query *query) {
    const struct selection *selection = &query->selection;
    const struct request_index *index = query->requests;
    bool has_endpoint = false;
    for (size_t i = 0; i < index->endpoints.count; i++)
        has_endpoint |= index->endpoints.items[i].is_selected;
    int64_t picked = 0;
    double stood_for = 0;
    for (size_t i = 0; i < index->requests.count; i++) {
        const struct request_record *request = &index->requests.items[i];
        picked += request->is_picked;
        stood_for += request->is_picked ? (double)max_u64((uint64_t)request->stands_for, 1) : 0;
    }
    if (!has_endpoint && selection->endpoints.count > 0)
        recording_warn(
            query->recording,
            "the recording has no request to the endpoint '%s'; `ijen view endpoints` lists them",
            selection->endpoints.items[0]);
    else if (picked == 0 && selection->request)
        recording_warn(query->recording,
                       "the recording has no request %s; `ijen view requests` lists them",
                       selection->request);
    else if (picked == 0 && selection->slower_than)
        recording_warn(query->recording, "the recording has no request that took %s",
                       selection->slower_than);
    else if (!selection->request && selection->slower_than && stood_for > (double)picked)
        recording_warn(query->recording,
                       "of some %.0f requests that slow the recording kept %" PRId64
                       ", and profiles show only those",
                       stood_for, picked);
}

bool requests_prepare(struct query *query, struct error *err) {
    const struct selection *selection = &query->selection;
    if (selection->endpoints.count == 0 && !selection->request && !selection->slower_than)
        return true;
    if (!requests_load(query, err))
        return false;
    query->filters_contexts = true;
    explain(query);
    return true;
}

void requests_free(struct request_index *index) {
    if (!index)
        return;
    for (size_t i = 0; i < index->endpoints.count; i++)
        free(index->endpoints.items[i].latencies);
    free(index->endpoints.items);
    free(index->requests.items);
    free(index->selected.items);
    map_free(&index->by_name);
    map_free(&index->by_key);
    map_free(&index->by_id);
    map_free(&index->by_foreign_context);
    arena_free(&index->arena);
    free(index);
}
