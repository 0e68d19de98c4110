/* The view `threads`: what each thread used of each resource. */
#include "query/states.h"
#include "views/core.h"

enum { CPU, WALL, LOCK, ALLOC };

static const struct resource {
    const char *profile;
    struct column column;
} RESOURCES[] = {
    [CPU] = {"cpu", {"cpu_ns", COLUMN_DURATION}},
    [WALL] = {"wall", {"wall_ns", COLUMN_DURATION}},
    [LOCK] = {"lock", {"blocked_ns", COLUMN_DURATION}},
    [ALLOC] = {"alloc", {"alloc_bytes", COLUMN_BYTES}},
};

struct usage {
    bool is_seen;
    double weights[COUNT_OF(RESOURCES)];
    double state_ns[THREAD_STATE_COUNT + 1]; /* Of its wall time. */
};

struct tally {
    struct query *query;
    size_t resource;
    ARRAY(struct usage) usages;
};

static void take(void *context, const struct sample *sample) {
    struct tally *tally = context;
    if (sample->thread == 0)
        return;
    ARRAY_EXTEND(tally->usages, (size_t)sample->thread + 1);
    struct usage *usage = &tally->usages.items[sample->thread];
    usage->is_seen = true;
    usage->weights[tally->resource] += sample->weight;
    if (tally->resource == WALL)
        usage->state_ns[states_of(tally->query, sample->state)] += sample->weight;
}

static struct cell id_cell(int64_t id) {
    return id != 0 ? cell_integer(id) : cell_null();
}

/* People are spared what the other columns say, and in a narrow terminal what the states add up to.
 */
static void add_columns(struct table *table, const struct sample_totals *totals) {
    bool has_states = totals[WALL].profile.has_states;
    TABLE_COLUMNS(table, {"thread", COLUMN_TEXT},
                  {"tid", COLUMN_ID, has_states ? IF_ROOM : FOR_ALL},
                  {"java_id", COLUMN_ID, FOR_SCRIPTS});
    for (size_t i = 0; i < COUNT_OF(RESOURCES); i++) {
        struct column column = RESOURCES[i].column;
        column.whole = has_states && i != CPU ? 0 : totals[i].weight;
        column.audience = has_states && i == WALL ? IF_ROOM : FOR_ALL;
        table_add_columns(table, &column, 1);
    }
    for (size_t state = 0; state < THREAD_STATE_COUNT; state++) {
        bool is_said =
            state == THREAD_BLOCKED || (state == THREAD_RUNNING && totals[CPU].is_present);
        TABLE_COLUMNS(table, {arena_printf(&table->arena, "%s_ns", STATE_WORDS[state]),
                              COLUMN_DURATION, is_said ? FOR_SCRIPTS : FOR_ALL});
    }
    TABLE_COLUMNS(table, {"busy_ns", COLUMN_DURATION, FOR_SCRIPTS});
}

static void add_row(struct table *table, const struct thread *thread, const struct usage *usage,
                    const bool *is_measured, bool has_states) {
    struct cell *cell = table_add_row(table);
    *cell++ = cell_text(thread->name);
    *cell++ = id_cell(thread->os_id);
    *cell++ = id_cell(thread->java_id);
    for (size_t i = 0; i < COUNT_OF(RESOURCES); i++)
        cell[i] = is_measured[i] ? cell_number(usage->weights[i]) : cell_null();
    if (!has_states)
        return;
    if (!is_measured[LOCK])
        cell[LOCK] = cell_number(usage->state_ns[THREAD_BLOCKED]);
    cell += COUNT_OF(RESOURCES);
    for (size_t state = 0; state < THREAD_STATE_COUNT; state++)
        *cell++ = cell_number(usage->state_ns[state]);
    *cell = cell_number(usage->weights[WALL] - usage->state_ns[THREAD_IDLE]);
}

static void fill(struct table *table, const struct tally *tally,
                 const struct sample_totals *totals) {
    const char *sorted_by = NULL;
    bool is_measured[COUNT_OF(RESOURCES)];
    bool has_states = totals[WALL].profile.has_states;
    table->title = "Threads";
    table->empty_reason = "No samples that name a thread.";
    add_columns(table, totals);
    for (size_t i = 0; i < COUNT_OF(RESOURCES); i++) {
        const struct column *column = &RESOURCES[i].column;
        is_measured[i] =
            totals[i].is_present && column_type_of(totals[i].profile.unit) == column->type;
        sorted_by = !sorted_by && is_measured[i] ? column->name : sorted_by;
    }
    for (uint32_t id = 1; id < tally->usages.count; id++) {
        if (tally->usages.items[id].is_seen)
            add_row(table, model_thread(&tally->query->model, id), &tally->usages.items[id],
                    is_measured, has_states);
    }
    if (has_states)
        table_sort_then(table, is_measured[CPU] ? "cpu_ns" : "busy_ns", "busy_ns", SORT_DESCENDING);
    else
        table_sort(table, sorted_by ? sorted_by : "thread", SORT_DESCENDING);
}

static bool build(const struct view_request *request, struct table *table, struct error *err) {
    struct query *query = request->query;
    struct tally tally = {query};
    struct sample_totals totals[COUNT_OF(RESOURCES)] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(RESOURCES); i++) {
        struct sample_request samples = {RESOURCES[i].profile,
                                         SAMPLES_WITHOUT_STACKS | SAMPLES_WITH_IDLE, take, &tally};
        tally.resource = i;
        if (i == 0 || query_has_profile(query, samples.profile))
            ok = query_samples(query, &samples, &totals[i], err);
    }
    ok = ok && view_warn_of_unwritten_wall(query, &totals[WALL], err);
    if (ok)
        fill(table, &tally, totals);
    free(tally.usages.items);
    return ok;
}

const struct view view_threads = {
    "threads", "each thread's CPU time, wall time by state, lock waits and allocation", build};
