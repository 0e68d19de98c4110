/* The views `endpoints` and `requests`. */
#include "views/requests/views.h"

#include <math.h>

/* The sums in the order of their columns. People see a column only where some row has a value. */
static const struct {
    enum request_sum sum;
    enum column_audience audience;
} SHOWN[] = {
    {SUM_CPU_NS, IF_ROOM},
    {SUM_LOCK_NS, IF_ROOM},
    {SUM_IO_NS, IF_ROOM},
    {SUM_QUEUE_NS, IF_ROOM},
    {SUM_SQL_NS, IF_ROOM},
    {SUM_SQL_CALLS, IF_ROOM},
    {SUM_ALLOC_BYTES, IF_ROOM},
    {SUM_CONNECTION_NS, IF_ROOM},
    {SUM_DOWNSTREAM_NS, IF_ROOM},
    {SUM_CONNECTIONS, FOR_SCRIPTS},
    {SUM_DOWNSTREAM_CALLS, FOR_SCRIPTS},
    {SUM_TASKS, FOR_SCRIPTS},
};

const char *requests_why_none(const struct query *query) {
    return query->requests->by_key.count > 0
               ? "No request matches the selection."
               : "The recording has no requests. They come from HTTP servers, and from --span.";
}

static void add_sum_columns(struct table *table) {
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++) {
        const struct request_sum_name *sum = &REQUEST_SUMS[SHOWN[i].sum];
        TABLE_COLUMNS(table, {sum->column, column_type_of(sum->unit), SHOWN[i].audience});
    }
}

/* Even a narrow terminal shows where the most time went. */
static void favour_largest_time(struct table *table) {
    struct column *largest = NULL;
    double most_ns = 0;
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++) {
        size_t column = (size_t)table_column_named(table, REQUEST_SUMS[SHOWN[i].sum].column);
        double ns = 0;
        for (size_t row = 0; row < table_row_count(table); row++)
            ns += cell_as_number(table_row(table, row)[column]);
        if (table->columns.items[column].type == COLUMN_DURATION && ns > most_ns) {
            largest = &table->columns.items[column];
            most_ns = ns;
        }
    }
    if (largest)
        largest->audience = FOR_ALL;
}

static void hide_empty_columns(struct table *table, size_t first) {
    for (size_t column = first; column < table->columns.count; column++) {
        bool has_value = false;
        for (size_t row = 0; !has_value && row < table_row_count(table); row++) {
            struct cell cell = table_row(table, row)[column];
            has_value = cell.kind == CELL_TEXT || cell_as_number(cell) != 0;
        }
        if (!has_value)
            table->columns.items[column].audience = FOR_SCRIPTS;
    }
}

static struct cell duration_cell(int64_t ns, bool is_known) {
    return is_known && ns >= 0 ? cell_integer(ns) : cell_null();
}

static bool build_endpoints(const struct view_request *request, struct table *table,
                            struct error *err) {
    if (!requests_load(request->query, err))
        return false;
    const struct request_index *index = request->query->requests;
    TABLE_COLUMNS(table, {"endpoint", COLUMN_TEXT}, {"requests", COLUMN_COUNT},
                  {"errors", COLUMN_COUNT}, {"total_ns", COLUMN_DURATION},
                  {"p50_ns", COLUMN_DURATION}, {"p99_ns", COLUMN_DURATION});
    add_sum_columns(table);
    TABLE_COLUMNS(table, {"max_ns", COLUMN_DURATION, FOR_SCRIPTS},
                  {"running", COLUMN_COUNT, IF_ROOM});
    double requests = 0;
    bool is_estimated = false;
    for (size_t i = 0; i < index->endpoints.count; i++) {
        const struct endpoint_record *endpoint = &index->endpoints.items[i];
        const struct request_totals *totals = &endpoint->totals;
        if (totals->requests + totals->running == 0 && !endpoint->latencies)
            continue;
        requests += totals->requests;
        is_estimated |= endpoint->is_estimated;
        struct cell *cell = table_add_row(table);
        *cell++ = cell_text(endpoint->name);
        *cell++ = cell_number(totals->requests);
        *cell++ = cell_number(totals->errors);
        *cell++ = cell_number(totals->total_ns);
        *cell++ = duration_cell(totals->p50_ns, totals->requests > 0);
        *cell++ = duration_cell(totals->p99_ns, totals->requests > 0);
        for (size_t k = 0; k < COUNT_OF(SHOWN); k++)
            *cell++ = cell_number(totals->sums[SHOWN[k].sum]);
        *cell++ = duration_cell(totals->max_ns, totals->requests > 0);
        *cell = cell_number(totals->running);
    }
    hide_empty_columns(table, (size_t)table_column_named(table, "errors"));
    favour_largest_time(table);
    table_sort(table, "total_ns", SORT_DESCENDING);
    table->title = arena_printf(&table->arena, "Requests by endpoint: %s%s",
                                units_format(UNIT_NONE, (int64_t)fmin(requests, 1e18)).text,
                                is_estimated ? ", estimated from a sample" : "");
    table->empty_reason = requests_why_none(request->query);
    return true;
}

static struct cell labels_cell(struct table *table, const char *labels) {
    if (!labels)
        return cell_null();
    char *text = arena_text(&table->arena, (struct bytes){(const uint8_t *)labels, strlen(labels)});
    for (char *at = text; (at = strchr(at, '\n'));)
        *at = at[1] ? ' ' : 0;
    return cell_text(text);
}

static bool build_requests(const struct view_request *request, struct table *table,
                           struct error *err) {
    struct query *query = request->query;
    if (!requests_load(query, err))
        return false;
    const struct request_index *index = query->requests;
    TABLE_COLUMNS(table, {"id", COLUMN_ID}, {"endpoint", COLUMN_TEXT}, {"start_ns", COLUMN_TIME},
                  {"duration_ns", COLUMN_DURATION}, {"status", COLUMN_ID},
                  {"outcome", COLUMN_TEXT});
    add_sum_columns(table);
    TABLE_COLUMNS(table, {"labels", COLUMN_TEXT, IF_ROOM}, {"trace_id", COLUMN_TEXT, IF_ROOM},
                  {"thread", COLUMN_TEXT, FOR_SCRIPTS}, {"stands_for", COLUMN_COUNT, FOR_SCRIPTS});
    bool is_sample = false;
    for (size_t i = 0; i < index->selected.count; i++) {
        const struct request_record *one = requests_selected(index, i);
        const struct endpoint_record *endpoint = &index->endpoints.items[one->endpoint];
        is_sample |= one->stands_for > 1;
        struct cell *cell = table_add_row(table);
        *cell++ = cell_integer(one->id);
        *cell++ = cell_text(endpoint->name);
        *cell++ = cell_integer(one->start_ns);
        *cell++ = cell_integer(one->duration_ns);
        *cell++ = one->status ? cell_integer(one->status) : cell_null();
        *cell++ = cell_text(one->outcome);
        for (size_t k = 0; k < COUNT_OF(SHOWN); k++) {
            enum request_sum sum = SHOWN[k].sum;
            *cell++ =
                isnan(endpoint->totals.sums[sum]) ? cell_null() : cell_integer(one->sums[sum]);
        }
        *cell++ = labels_cell(table, one->labels);
        *cell++ = cell_text(one->trace_id);
        *cell++ = cell_text(one->thread ? model_thread(&query->model, one->thread)->name : NULL);
        *cell = cell_integer(one->stands_for);
    }
    hide_empty_columns(table, (size_t)table_column_named(table, "status"));
    table_sort(table, "duration_ns", SORT_DESCENDING);
    table->title = is_sample
                       ? "Requests, the slowest first; of the usual ones only a sample was kept"
                       : "Requests, the slowest first";
    table->empty_reason = requests_why_none(query);
    return true;
}

const struct view view_endpoints = {"endpoints", "requests by endpoint, and where their time went",
                                    build_endpoints};

const struct view view_requests = {"requests", "single requests, the slowest first",
                                   build_requests};
