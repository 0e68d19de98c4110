/* The view `calls`: how often each counted or traced method was called, and how long that took. */
#include "query/calls.h"

#include "views/core.h"

#include <math.h>

struct findings {
    double calls, self_ns;
    bool has_times, has_estimates;
};

static struct findings survey(const struct calls *calls) {
    struct findings found = {0};
    for (size_t i = 0; i < calls->methods.count; i++) {
        const struct method_calls *method = &calls->methods.items[i];
        found.calls += fmax(method->calls, 0);
        found.self_ns += fmax(method->self_ns, 0);
        found.has_times |= method->is_known && !isnan(method->total_ns);
        found.has_estimates |= method->is_estimated;
    }
    return found;
}

static struct units_text format(enum unit unit, double value) {
    return units_format(unit, fabs(value) < 0x1p63 ? llround(value) : INT64_MAX);
}

/* What the probes cost among other code differs from their cost alone by up to about half. */
static const char *title_of(struct table *table, const struct calls *calls, struct findings found) {
    const char *title =
        arena_printf(&table->arena, "Calls by method: %s%s%s", format(UNIT_NONE, found.calls).text,
                     !found.has_times     ? ""
                     : calls->is_cpu_time ? ", in CPU time"
                                          : ", in wall time",
                     found.has_estimates ? " (~ from a sample of the calls)" : "");
    if (calls->probes_ns <= 0 || found.self_ns <= 0)
        return title;
    double remaining = 100 * calls->probes_ns / 2 / found.self_ns;
    return arena_printf(&table->arena,
                        "%s. The probes' %s is taken off; distortion of %s%.0f%% may remain", title,
                        format(UNIT_NANOSECONDS, calls->probes_ns).text,
                        remaining < 1 ? "under " : "about ", fmax(remaining, 1));
}

/* By the probes of its callees: its own take well under a microsecond. */
static bool is_distorted(const struct method_calls *calls) {
    return calls->overhead_ns > calls->total_ns / 10 && calls->overhead_ns > calls->calls * 1000;
}

static void add_row(struct table *table, const struct method *method,
                    const struct method_calls *calls) {
    const char *label = method->label;
    if (calls->why_left_alone)
        label = arena_printf(&table->arena, "%s (%sleft alone)", label,
                             isnan(calls->calls) ? "" : "in part ");
    else if (!calls->is_estimated && is_distorted(calls))
        label = arena_printf(&table->arena, "%s (distorted)", label);
    bool has_times = !isnan(calls->total_ns);
    TABLE_ROW(table, cell_text(method->class_name), cell_text(method->name),
              cell_number(calls->calls), cell_number(calls->total_ns), cell_number(calls->self_ns),
              cell_number(calls->calls > 0 ? calls->total_ns / calls->calls : NAN),
              cell_number(calls_percentile(calls, 0.5)), cell_number(calls_percentile(calls, 0.99)),
              cell_number(calls->max_ns),
              has_times ? cell_integer(calls->is_estimated) : cell_null(),
              cell_number(calls->overhead_ns), cell_text(calls->why_left_alone),
              cell_text(calls->is_estimated ? arena_printf(&table->arena, "%s ~", label) : label));
}

static void fill(struct table *table, const struct query *query, const struct calls *calls) {
    struct findings found = survey(calls);
    enum column_audience times = found.has_times ? FOR_ALL : FOR_SCRIPTS;
    enum column_audience own_times = found.self_ns > 0 ? FOR_ALL : FOR_SCRIPTS;
    TABLE_COLUMNS(table, {"class", COLUMN_NAME, FOR_SCRIPTS}, {"method", COLUMN_NAME, FOR_SCRIPTS},
                  {"calls", COLUMN_COUNT}, {"total_ns", COLUMN_DURATION, times},
                  {"self_ns", COLUMN_DURATION, own_times},
                  {"avg_ns", COLUMN_DURATION, found.self_ns > 0 ? IF_ROOM : times},
                  {"p50_ns", COLUMN_DURATION, own_times}, {"p99_ns", COLUMN_DURATION, own_times},
                  {"max_ns", COLUMN_DURATION, found.self_ns > 0 ? IF_ROOM : times},
                  {"estimated", COLUMN_BOOLEAN, FOR_SCRIPTS},
                  {"overhead_ns", COLUMN_DURATION, FOR_SCRIPTS},
                  {"left_alone", COLUMN_TEXT, FOR_SCRIPTS}, {"method", COLUMN_NAME, FOR_PEOPLE});
    table->title = title_of(table, calls, found);
    table->empty_reason =
        query->selection.threads.count > 0 || query->filters_contexts || query->selection.during
            ? "Calls are summed over all threads and requests, and cannot be selected by them."
            : "No calls were counted; record with --count PATTERN or --trace PATTERN.";
    for (uint32_t id = 1; id < calls->methods.count; id++) {
        if (calls->methods.items[id].is_known)
            add_row(table, model_method(&query->model, id), &calls->methods.items[id]);
    }
    table_sort_then(table, found.self_ns > 0 ? "self_ns" : "total_ns", "calls", SORT_DESCENDING);
}

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    struct calls calls = {0};
    bool ok = query_calls(request->query, &calls, err);
    if (ok)
        fill(table, request->query, &calls);
    calls_free(&calls);
    return ok;
}

const struct view view_calls = {"calls", "exact calls and their times, from --count and --trace",
                                build};
