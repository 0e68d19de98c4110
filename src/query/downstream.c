#include "query/downstream.h"

#include "model/site.h"
#include "query/samples.h"
#include "schema/events/http.h"

#include <math.h>

struct loading {
    struct query *query;
    struct downstream *out;
    struct site_finder sites;
    struct names keys; /* A key's number is its record's index, plus 1. */
};

static void take(void *context, const struct sample *sample) {
    struct loading *loading = context;
    struct query *query = loading->query;
    const struct endpoint_record *endpoint = requests_endpoint_of(query, sample->context);
    uint32_t site = site_of(&loading->sites, &query->model, sample->stack);
    const uint64_t key[] = {sample->keys[0], (uintptr_t)endpoint, site};
    uint32_t number =
        names_intern(&loading->keys, (struct bytes){(const uint8_t *)key, sizeof key});
    if (number > loading->out->records.count) {
        const char *target = names_text(&query->model.names, sample->keys[0]);
        ARRAY_PUSH(loading->out->records,
                   (struct downstream_record){target ? target : HTTP_OTHER, endpoint, site});
    }
    struct downstream_record *record = &loading->out->records.items[number - 1];
    record->calls += sample->count;
    record->errors += sample->amount;
    record->time_ns += sample->weight;
}

static int by_time(const void *left, const void *right) {
    const struct downstream_record *a = left;
    const struct downstream_record *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns > b->time_ns ? -1 : 1;
    return strcmp(a->target, b->target);
}

bool downstream_load(struct query *query, struct downstream *out, struct error *err) {
    struct loading loading = {query, out};
    struct sample_request request = {HTTP_CALL.profile, 0, take, &loading};
    struct sample_totals totals = {0};
    bool ok = requests_load(query, err) && query_samples(query, &request, &totals, err);
    out->is_present = totals.is_present;
    for (size_t i = 0; i < out->records.count; i++) {
        struct downstream_record *record = &out->records.items[i];
        double requests = record->endpoint ? requests_behind(query, record->endpoint) : 0;
        record->calls_per_request = requests > 0 ? record->calls / requests : NAN;
    }
    if (out->records.count > 0)
        qsort(out->records.items, out->records.count, sizeof *out->records.items, by_time);
    site_finder_free(&loading.sites);
    names_free(&loading.keys);
    return ok;
}

void downstream_free(struct downstream *downstream) {
    free(downstream->records.items);
    *downstream = (struct downstream){0};
}
