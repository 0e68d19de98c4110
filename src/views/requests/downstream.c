/* The view `downstream`. */
#include "query/downstream.h"

#include "views/requests/views.h"

#include <math.h>

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    const struct model *model = &request->query->model;
    struct downstream all = {0};
    bool ok = downstream_load(request->query, &all, err);
    double total_ns = 0;
    for (size_t i = 0; i < all.records.count; i++)
        total_ns += all.records.items[i].time_ns;
    TABLE_COLUMNS(table, {"target", COLUMN_TEXT}, {"endpoint", COLUMN_TEXT}, {"site", COLUMN_NAME},
                  {"calls", COLUMN_COUNT}, {"per_request", COLUMN_COUNT, IF_ROOM},
                  {"errors", COLUMN_COUNT}, {"total_ns", COLUMN_DURATION, .whole = total_ns},
                  {"avg_ns", COLUMN_DURATION, IF_ROOM});
    for (size_t i = 0; i < all.records.count; i++) {
        const struct downstream_record *record = &all.records.items[i];
        TABLE_ROW(table, cell_text(record->target),
                  cell_text(record->endpoint ? record->endpoint->name : NULL),
                  cell_text(record->site ? model_method(model, record->site)->label : NULL),
                  cell_number(record->calls),
                  cell_number(round(record->calls_per_request * 100) / 100),
                  cell_number(record->errors), cell_number(record->time_ns),
                  cell_number(round(record->time_ns / fmax(record->calls, 1))));
    }
    table_sort(table, "total_ns", SORT_DESCENDING);
    table->title =
        arena_printf(&table->arena, "Calls of other services: %s",
                     units_format(UNIT_NANOSECONDS, (int64_t)fmin(total_ns, 0x1p62)).text);
    table->empty_reason = all.is_present
                              ? "Nothing matches the selection."
                              : "The recording has no calls by an HTTP client. The source "
                                "`http` counts them, but not with --gentle.";
    downstream_free(&all);
    return ok;
}

const struct view view_downstream = {
    "downstream", "HTTP calls of other services, by target, endpoint and site", build};
