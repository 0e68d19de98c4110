/* The view `threads`: what each thread used of each resource. */
#include "views/core.h"

static const struct resource {
    const char *profile;
    struct column column;
} RESOURCES[] = {
    {"cpu", {"cpu_ns", COLUMN_DURATION}},
    {"wall", {"wall_ns", COLUMN_DURATION}},
    {"lock", {"blocked_ns", COLUMN_DURATION}},
    {"alloc", {"alloc_bytes", COLUMN_BYTES}},
};

struct usage {
    bool is_seen;
    double weights[COUNT_OF(RESOURCES)];
};

struct tally {
    const struct model *model;
    size_t resource;
    ARRAY(struct usage) usages;
};

static void take(void *context, const struct sample *sample) {
    struct tally *tally = context;
    if (sample->thread == 0)
        return;
    ARRAY_EXTEND(tally->usages, (size_t)sample->thread + 1);
    tally->usages.items[sample->thread].is_seen = true;
    tally->usages.items[sample->thread].weights[tally->resource] += sample->weight;
}

static struct cell id_cell(int64_t id) {
    return id != 0 ? cell_integer(id) : cell_null();
}

static void fill(struct table *table, const struct tally *tally,
                 const struct sample_totals *totals) {
    const char *sorted_by = NULL;
    bool is_measured[COUNT_OF(RESOURCES)];
    table->title = "Threads";
    table->empty_reason = "No samples that name a thread.";
    TABLE_COLUMNS(table, {"thread", COLUMN_TEXT}, {"tid", COLUMN_ID},
                  {"java_id", COLUMN_ID, FOR_SCRIPTS});
    for (size_t i = 0; i < COUNT_OF(RESOURCES); i++) {
        struct column column = RESOURCES[i].column;
        is_measured[i] =
            totals[i].is_present && column_type_of(totals[i].profile.unit) == column.type;
        column.whole = totals[i].weight;
        table_add_columns(table, &column, 1);
        sorted_by = !sorted_by && is_measured[i] ? column.name : sorted_by;
    }
    for (uint32_t id = 1; id < tally->usages.count; id++) {
        const struct usage *usage = &tally->usages.items[id];
        if (!usage->is_seen)
            continue;
        const struct thread *thread = model_thread(tally->model, id);
        struct cell *cell = table_add_row(table);
        *cell++ = cell_text(thread->name);
        *cell++ = id_cell(thread->os_id);
        *cell++ = id_cell(thread->java_id);
        for (size_t i = 0; i < COUNT_OF(RESOURCES); i++)
            *cell++ = is_measured[i] ? cell_number(usage->weights[i]) : cell_null();
    }
    table_sort(table, sorted_by ? sorted_by : "thread", SORT_DESCENDING);
}

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    struct query *query = request->query;
    struct tally tally = {.model = &query->model};
    struct sample_totals totals[COUNT_OF(RESOURCES)] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(RESOURCES); i++) {
        struct sample_request samples = {RESOURCES[i].profile, SAMPLES_WITHOUT_STACKS, take,
                                         &tally};
        tally.resource = i;
        if (i == 0 || query_has_profile(query, samples.profile))
            ok = query_samples(query, &samples, &totals[i], err);
    }
    if (ok)
        fill(table, &tally, totals);
    free(tally.usages.items);
    return ok;
}

const struct view view_threads = {
    "threads", "each thread's CPU time, wall time, lock waits and allocation", build};
