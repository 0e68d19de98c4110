/* The view `quality`: how far the recording can be trusted, and what taking it cost. */
#include "query/events.h"
#include "views/core.h"

struct tally {
    struct table *table;
    const struct names *names;
    struct map row_by_metric; /* Plus 1. A note's key also holds its text. */
    bool is_ours;
};

static enum column_type type_of_metric(const char *metric) {
    const char *suffix = strrchr(metric, '_');
    if (suffix && strcmp(suffix, "_ns") == 0)
        return COLUMN_DURATION;
    return suffix && strcmp(suffix, "_bytes") == 0 ? COLUMN_BYTES : COLUMN_COUNT;
}

static void add_number(struct table *table, const char *metric, double value) {
    TABLE_ROW(table, cell_text(metric), cell_typed(cell_number(value), type_of_metric(metric)));
}

static struct cell *value_cell(struct tally *tally, uint32_t metric, uint32_t text) {
    uint64_t key = (uint64_t)text << 32 | metric;
    uint32_t row = map_get(&tally->row_by_metric, key);
    if (row == 0) {
        TABLE_ROW(tally->table, cell_text(names_text(tally->names, metric)),
                  cell_text(names_text(tally->names, text)));
        row = (uint32_t)table_row_count(tally->table);
        memory_require(map_put(&tally->row_by_metric, key, row));
    }
    return &table_row(tally->table, row - 1)[1];
}

static bool take(void *context, struct event *event, struct error *err) {
    (void)err;
    struct tally *tally = context;
    uint32_t metric = event_name(event, "metric");
    if (metric == 0)
        return true;
    tally->is_ours = true;
    struct cell *cell = value_cell(tally, metric, event_name(event, "text"));
    double known = cell_as_number(*cell);
    double number;
    if (jfr_number(jfr_get(event->value, "amount"), &number))
        number += known;
    else if (!jfr_number(jfr_get(event->value, "level"), &number) ||
             (cell->kind != CELL_NULL && number < known))
        return true;
    *cell = cell_typed(cell_number(number), type_of_metric(names_text(tally->names, metric)));
    return true;
}

struct census {
    const struct model *model;
    double cut_short;
    double without_stack;
};

static void count_sample(void *context, const struct sample *sample) {
    struct census *census = context;
    if (sample->stack.depth == 0)
        census->without_stack += sample->count;
    else if (strcmp(model_method(census->model, sample->stack.frames[0].method)->label,
                    "[truncated]") == 0)
        census->cut_short += sample->count;
}

/* Another recorder does not report on itself, so count what its samples show. */
static bool add_foreign_metrics(struct query *query, struct table *table, struct error *err) {
    struct census census = {&query->model};
    struct sample_totals totals;
    if (!query_samples(query, &(struct sample_request){NULL, 0, count_sample, &census}, &totals,
                       err))
        return false;
    add_number(table, "samples_taken", totals.count);
    TABLE_ROW(table, cell_text("samples_lost"), cell_null());
    add_number(table, "samples_cut_short", census.cut_short);
    add_number(table, "samples_without_stack", census.without_stack);
    return true;
}

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    static const char *const TYPES[] = {"ijen.Quality*", NULL};
    struct query *query = request->query;
    struct tally tally = {table, &query->model.names};
    table->title = "Quality of the recording";
    TABLE_COLUMNS(table, {"metric", COLUMN_TEXT}, {"value", COLUMN_TEXT});
    struct event_request events = {TYPES, take, &tally, .ignores_selection = true};
    bool ok = query_events(query, &events, err) &&
              (tally.is_ours || add_foreign_metrics(query, table, err));
    map_free(&tally.row_by_metric);

    const struct recording *recording = query->recording;
    add_number(table, "chunks", (double)recording->chunks.count);
    add_number(table, "file_lost_bytes", (double)recording->lost_bytes);
    if (recording->start_ns != 0)
        add_number(table, "duration_ns", (double)(recording->end_ns - recording->start_ns));
    return ok;
}

const struct view view_quality = {
    "quality", "samples taken, lost and cut short, and what the profiler itself cost", build};
