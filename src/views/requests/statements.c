/* The views `sql` and `connections`. */
#include "query/statements.h"
#include "views/requests/views.h"

#include <math.h>

static struct cell known(const struct statement_record *record, int64_t value) {
    return record->is_remainder ? cell_null() : cell_integer(value);
}

static void add_row(struct table *table, const struct model *model,
                    const struct statement_record *record) {
    const struct sql_sums *sums = &record->sums;
    const struct cell cells[] = {
        cell_text(record->text),
        cell_text(statement_in_brief(&table->arena, record->text)),
        cell_text(record->endpoint ? record->endpoint->name : NULL),
        cell_text(record->site ? model_method(model, record->site)->label : NULL),
        cell_integer(sums->calls),
        cell_number(round(record->calls_per_request * 100) / 100),
        cell_integer(sums->time_ns),
        known(record, sums->max_ns),
        known(record, sums->errors),
        known(record, sums->rows),
        known(record, sums->fetch_ns),
        known(record, sums->batched),
        sums->longest_list ? cell_integer(sums->longest_list) : cell_null(),
    };
    memcpy(table_add_row(table), cells, table->columns.count * sizeof *cells);
}

static void fill(struct table *table, const struct model *model, bool is_sql,
                 const struct statement_record *records, size_t count) {
    double calls = 0;
    double total_ns = 0;
    for (size_t i = 0; i < count; i++) {
        calls += (double)records[i].sums.calls;
        total_ns += (double)records[i].sums.time_ns;
    }
    TABLE_COLUMNS(table, {is_sql ? "statement" : "pool", COLUMN_TEXT, FOR_SCRIPTS},
                  {is_sql ? "sql" : "data source", is_sql ? COLUMN_TEXT : COLUMN_NAME, FOR_PEOPLE},
                  {"endpoint", COLUMN_TEXT}, {"site", COLUMN_NAME}, {"calls", COLUMN_COUNT},
                  {"per_request", COLUMN_COUNT, IF_ROOM},
                  {"total_ns", COLUMN_DURATION, .whole = total_ns},
                  {"max_ns", COLUMN_DURATION, IF_ROOM}, {"errors", COLUMN_COUNT, IF_ROOM});
    if (is_sql)
        TABLE_COLUMNS(
            table, {"rows", COLUMN_COUNT, IF_ROOM}, {"fetch_ns", COLUMN_DURATION, FOR_SCRIPTS},
            {"batched", COLUMN_COUNT, FOR_SCRIPTS}, {"longest_list", COLUMN_COUNT, IF_ROOM});
    for (size_t i = 0; i < count; i++)
        add_row(table, model, &records[i]);
    table_sort(table, "total_ns", SORT_DESCENDING);
    table->title = arena_printf(
        &table->arena, "%s: %s in %s %s", is_sql ? "SQL by statement" : "Getting connections",
        units_format(UNIT_NANOSECONDS, (int64_t)fmin(total_ns, 0x1p62)).text,
        units_format(UNIT_NONE, (int64_t)fmin(calls, 0x1p62)).text, calls == 1 ? "call" : "calls");
}

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    const struct model *model = &request->query->model;
    struct statements all = {0};
    bool ok = statements_load(request->query, &all, err);
    if (request->view == &view_sql)
        fill(table, model, true, all.statements.items, all.statements.count);
    else
        fill(table, model, false, all.connections.items, all.connections.count);
    table->empty_reason = all.is_present ? "Nothing matches the selection."
                                         : "The recording has no JDBC calls. The source `sql` "
                                           "counts them, but not with --gentle.";
    statements_free(&all);
    return ok;
}

const struct view view_sql = {"sql", "SQL statements, by endpoint and site", build};

const struct view view_connections = {
    "connections", "the time to get a database connection, by endpoint and site", build};
