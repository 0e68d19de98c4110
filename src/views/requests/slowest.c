/* The view `slowest`: for each endpoint, what its slowest hundredth does that its middle half does
 * not. All figures are for one request, on average. */
#include "model/site.h"
#include "query/samples.h"
#include "query/states.h"
#include "views/requests/views.h"

#include <math.h>

enum { LEAST_REQUESTS = 20, MAX_SITES = 5 };
enum group { NEITHER, MEDIAN, SLOWEST, GROUP_COUNT };

#define SLOWEST_SHARE 0.01
#define LEAST_SHARE 0.02  /* Of the difference in duration, for a time to be worth a row. */
#define LEAST_FACTOR 1.25 /* For a count or a size. */

struct contrast {
    const struct endpoint_record *endpoint;
    double requests[GROUP_COUNT];
    double duration_ns[GROUP_COUNT], paused_ns[GROUP_COUNT];
    double sums[REQUEST_SUM_COUNT][GROUP_COUNT];
    double extra_ns;
};

struct site_key {
    uint32_t endpoint, site;
    uint32_t state; /* THREAD_STATE_COUNT for CPU time. */
};

struct site_time {
    struct site_key key;
    double ns[GROUP_COUNT];
};

struct comparing {
    struct query *query;
    struct contrast *contrasts; /* By endpoint. */
    uint8_t *groups;            /* By request. */
    bool is_wall;
    struct site_finder finder;
    struct names keys; /* A key's number is its index in `sites`, plus 1. */
    ARRAY(struct site_time) sites;
};

static void divide(struct comparing *comparing, const struct pauses *pauses, uint32_t number) {
    const struct request_index *index = comparing->query->requests;
    const struct endpoint_record *endpoint = &index->endpoints.items[number];
    struct contrast *contrast = &comparing->contrasts[number];
    double total = 0;
    for (size_t i = 0; i < endpoint->request_count; i++)
        total += (double)requests_selected(index, endpoint->first_request + i)->stands_for;
    double below = 0;
    for (size_t i = 0; total >= LEAST_REQUESTS && i < endpoint->request_count; i++) {
        const struct request_record *request =
            requests_selected(index, endpoint->first_request + i);
        double weight = (double)request->stands_for;
        below += weight;
        enum group group = below > total * (1 - SLOWEST_SHARE) + 1e-9            ? SLOWEST
                           : below > total / 4 && below - weight < total * 3 / 4 ? MEDIAN
                                                                                 : NEITHER;
        comparing->groups[request - index->requests.items] = (uint8_t)group;
        contrast->requests[group] += weight;
        contrast->duration_ns[group] += weight * (double)request->duration_ns;
        contrast->paused_ns[group] += weight * (double)pauses_within_ns(pauses, request);
        for (size_t sum = 0; sum < REQUEST_SUM_COUNT; sum++)
            contrast->sums[sum][group] += weight * (double)request->sums[sum];
    }
    if (contrast->requests[MEDIAN] > 0 && contrast->requests[SLOWEST] > 0) {
        contrast->endpoint = endpoint;
        contrast->extra_ns = contrast->duration_ns[SLOWEST] / contrast->requests[SLOWEST] -
                             contrast->duration_ns[MEDIAN] / contrast->requests[MEDIAN];
    }
}

static void take(void *context, const struct sample *sample) {
    struct comparing *comparing = context;
    struct query *query = comparing->query;
    const struct request_record *request = requests_request_of(query, sample->context);
    enum group group =
        request ? comparing->groups[request - query->requests->requests.items] : NEITHER;
    enum thread_state state =
        comparing->is_wall ? states_of(query, sample->state) : THREAD_STATE_COUNT;
    if (group == NEITHER || !comparing->contrasts[request->endpoint].endpoint ||
        (state == THREAD_RUNNING && query_has_profile(query, "cpu")))
        return;
    struct site_key key = {request->endpoint,
                           site_of(&comparing->finder, &query->model, sample->stack), state};
    uint32_t number =
        names_intern(&comparing->keys, (struct bytes){(const uint8_t *)&key, sizeof key});
    ARRAY_EXTEND(comparing->sites, number);
    struct site_time *time = &comparing->sites.items[number - 1];
    time->key = key;
    /* Whole numbers add up to the same in whatever order the samples are read. */
    time->ns[group] += round(sample->weight * (double)request->stands_for);
}

static void average_sites(struct comparing *comparing) {
    for (size_t i = 0; i < comparing->sites.count; i++) {
        struct site_time *time = &comparing->sites.items[i];
        for (enum group group = MEDIAN; group < GROUP_COUNT; group++)
            time->ns[group] /= comparing->contrasts[time->key.endpoint].requests[group];
    }
}

static int compare_descending(double a, double b) {
    return (a < b) - (a > b);
}

/* Ties are common, and must not fall by the order in which the samples were read. */
static int by_extra_time(const void *left, const void *right, void *model) {
    const struct site_time *a = left;
    const struct site_time *b = right;
    int order = compare_descending(round(a->ns[SLOWEST] - a->ns[MEDIAN]),
                                   round(b->ns[SLOWEST] - b->ns[MEDIAN]));
    if (order == 0 && a->key.site && b->key.site)
        order = strcmp(model_method(model, a->key.site)->label,
                       model_method(model, b->key.site)->label);
    else if (order == 0)
        order = !a->key.site - !b->key.site;
    return order ? order : (int)a->key.state - (int)b->key.state;
}

static int by_time_at_stake(const void *left, const void *right) {
    const struct contrast *a = left;
    const struct contrast *b = right;
    int order =
        compare_descending(a->extra_ns * a->requests[SLOWEST], b->extra_ns * b->requests[SLOWEST]);
    return order
               ? order
               : strcmp(a->endpoint ? a->endpoint->name : "", b->endpoint ? b->endpoint->name : "");
}

/* Returns whether the difference was worth a row. */
static bool add_row(struct table *table, const struct contrast *contrast, const char *what,
                    const char *site, enum unit unit, double slowest, double median) {
    bool is_time = unit == UNIT_NANOSECONDS;
    if (is_time ? slowest - median < contrast->extra_ns * LEAST_SHARE || slowest == 0
                : slowest <= median * LEAST_FACTOR)
        return false;
    TABLE_ROW(table, cell_text(contrast->endpoint->name), cell_text(what), cell_text(site),
              cell_typed(cell_number(round(slowest)), column_type_of(unit)),
              cell_typed(cell_number(round(median)), column_type_of(unit)),
              is_time ? cell_number(round(slowest - median)) : cell_null());
    return true;
}

static void add_sum(struct table *table, const struct contrast *contrast, const char *what,
                    enum unit unit, const double *sums) {
    add_row(table, contrast, what, NULL, unit, sums[SLOWEST] / contrast->requests[SLOWEST],
            sums[MEDIAN] / contrast->requests[MEDIAN]);
}

static void add_endpoint(struct table *table, const struct comparing *comparing,
                         const struct contrast *contrast) {
    const struct query *query = comparing->query;
    add_sum(table, contrast, "duration", UNIT_NANOSECONDS, contrast->duration_ns);
    for (size_t sum = 0; sum < REQUEST_SUM_COUNT; sum++) {
        const char *name = REQUEST_SUMS[sum].column;
        enum unit unit = REQUEST_SUMS[sum].unit;
        if (unit != UNIT_NONE)
            name = arena_printf(&table->arena, "%.*s", (int)strcspn(name, "_"), name);
        add_sum(table, contrast, name, unit, contrast->sums[sum]);
    }
    add_sum(table, contrast, "gc", UNIT_NANOSECONDS, contrast->paused_ns);
    for (size_t i = 0, shown = 0; i < comparing->sites.count && shown < MAX_SITES; i++) {
        const struct site_time *time = &comparing->sites.items[i];
        if (&query->requests->endpoints.items[time->key.endpoint] == contrast->endpoint &&
            time->key.site)
            shown +=
                add_row(table, contrast,
                        time->key.state < THREAD_STATE_COUNT ? STATE_WORDS[time->key.state] : "cpu",
                        model_method(&query->model, time->key.site)->label, UNIT_NANOSECONDS,
                        time->ns[SLOWEST], time->ns[MEDIAN]);
    }
}

static bool compare(struct comparing *comparing, struct error *err) {
    struct query *query = comparing->query;
    struct pauses pauses = {0};
    bool ok = pauses_load(query, &pauses, err);
    for (uint32_t number = 0; number < query->requests->endpoints.count; number++)
        divide(comparing, &pauses, number);
    free(pauses.list.items);
    struct sample_totals totals;
    ok = ok &&
         query_samples(query, &(struct sample_request){"cpu", 0, take, comparing}, &totals, err);
    comparing->is_wall = true;
    return ok &&
           query_samples(query, &(struct sample_request){"wall", 0, take, comparing}, &totals, err);
}

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    struct query *query = request->query;
    TABLE_COLUMNS(table, {"endpoint", COLUMN_TEXT}, {"what", COLUMN_TEXT}, {"site", COLUMN_NAME},
                  {"slowest", COLUMN_TEXT}, {"median", COLUMN_TEXT}, {"extra_ns", COLUMN_DURATION});
    if (!requests_load(query, err))
        return false;
    const struct request_index *index = query->requests;
    table->title = "What a request of the slowest 1% does that a median one does not";
    table->empty_reason = index->selected.count > 0
                              ? "No endpoint has the 20 requests that it takes to compare."
                              : requests_why_none(query);
    if (index->selected.count == 0)
        return true;
    struct comparing comparing = {query,
                                  memory_zeroed(index->endpoints.count, sizeof(struct contrast)),
                                  memory_zeroed(index->requests.count, 1)};
    bool ok = compare(&comparing, err);
    average_sites(&comparing);
    if (comparing.sites.count > 0)
        qsort_r(comparing.sites.items, comparing.sites.count, sizeof(struct site_time),
                by_extra_time, &query->model);
    qsort(comparing.contrasts, index->endpoints.count, sizeof(struct contrast), by_time_at_stake);
    for (size_t i = 0; ok && i < index->endpoints.count; i++) {
        if (comparing.contrasts[i].endpoint)
            add_endpoint(table, &comparing, &comparing.contrasts[i]);
    }
    free(comparing.contrasts);
    free(comparing.groups);
    site_finder_free(&comparing.finder);
    names_free(&comparing.keys);
    free(comparing.sites.items);
    return ok;
}

const struct view view_slowest = {
    "slowest", "what the slowest 1% of each endpoint's requests do that the median does not",
    build};
