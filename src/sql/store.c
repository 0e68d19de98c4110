/* Copies the used columns of one table from the recording to the store. */
#include "query/events.h"
#include "query/samples.h"
#include "sql/session.h"

struct load {
    struct sql_session *session;
    const struct sql_table *table;
    sqlite3_stmt *insert;
    ARRAY(const struct sql_column *) columns; /* One for each parameter. */
    const uint8_t *chunk;
    struct map node_by_trace; /* In that chunk. */
    bool has_failed;
};

bool sql_store_fail(struct sql_session *session, struct error *err) {
    return error_set(err, ERR_SYSTEM,
                     "cannot keep the query's rows in a temporary file: %s; set TMPDIR to a "
                     "folder with room",
                     sqlite3_errmsg(session->store));
}

static void bind_stack(struct load *load, int parameter, struct sql_stack stack) {
    if (stack.node != 0)
        sqlite3_bind_blob(load->insert, parameter, &stack, sizeof stack, SQLITE_TRANSIENT);
}

static struct sql_stack stack_of(struct load *load, struct event *event, uint32_t trace) {
    if (load->chunk != event->value.chunk->bytes.data) {
        load->chunk = event->value.chunk->bytes.data;
        map_free(&load->node_by_trace);
    }
    struct sql_stack stack = sql_stack_of(load->session, (struct stack){0});
    stack.node = map_get(&load->node_by_trace, trace);
    if (stack.node == 0)
        stack = sql_stack_of(load->session, event_stack(event));
    if (trace != 0 && stack.node != 0)
        memory_require(map_put(&load->node_by_trace, trace, stack.node));
    return stack;
}

static void bind_field(struct load *load, int parameter, struct event *event) {
    const struct sql_column *column = load->columns.items[parameter - 1];
    struct jfr_value value = jfr_get(event->value, column->name);
    int64_t integer;
    double real;
    if (jfr_is_null(value) ||
        (column->meaning == COLUMN_TIME && load->session->query->recording->start_ns == 0))
        return;
    bool is_real = value.type->kind == JFR_FLOAT || value.type->kind == JFR_DOUBLE;
    if (column->storage == SQL_STACK)
        bind_stack(load, parameter, stack_of(load, event, value.constant));
    else if (event_column_type(value.field) == COLUMN_TEXT)
        sqlite3_bind_text(load->insert, parameter, event_text(event, column->name), -1,
                          SQLITE_TRANSIENT);
    else if (is_real && jfr_number(value, &real))
        sqlite3_bind_double(load->insert, parameter, real);
    else if (!is_real && jfr_integer(value, &integer))
        sqlite3_bind_int64(load->insert, parameter, integer);
}

static bool insert_row(struct load *load) {
    load->has_failed = load->has_failed || sqlite3_step(load->insert) != SQLITE_DONE;
    sqlite3_reset(load->insert);
    sqlite3_clear_bindings(load->insert);
    return !load->has_failed;
}

static bool take_event(void *context, struct event *event, struct error *err) {
    struct load *load = context;
    /* A type is asked for by a pattern, which others may match too. */
    if (strcmp(event->value.type->name, load->table->name) != 0)
        return true;
    for (int parameter = 1; parameter <= (int)load->columns.count; parameter++)
        bind_field(load, parameter, event);
    return insert_row(load) || sql_store_fail(load->session, err);
}

static void take_sample(void *context, const struct sample *sample) {
    struct load *load = context;
    const struct query *query = load->session->query;
    for (int parameter = 1; parameter <= (int)load->columns.count; parameter++) {
        ptrdiff_t column = load->columns.items[parameter - 1] - load->table->columns.items;
        if (column == SQL_SAMPLE_TIME && query->recording->start_ns != 0)
            sqlite3_bind_int64(load->insert, parameter, sample->time_ns);
        else if (column == SQL_SAMPLE_THREAD && sample->thread != 0)
            sqlite3_bind_text(load->insert, parameter,
                              model_thread(&query->model, sample->thread)->name, -1, SQLITE_STATIC);
        else if (column == SQL_SAMPLE_STACK)
            bind_stack(load, parameter, sql_stack_of(load->session, sample->stack));
        else if (column == SQL_SAMPLE_COUNT || column == SQL_SAMPLE_WEIGHT)
            sqlite3_bind_double(load->insert, parameter,
                                column == SQL_SAMPLE_COUNT ? sample->count : sample->weight);
    }
    insert_row(load);
}

static bool prepare(struct load *load) {
    const struct sql_table *table = load->table;
    sqlite3 *store = load->session->store;
    ptrdiff_t number = table - load->session->catalog.tables.items;
    struct buffer create = {0};
    struct buffer insert = {0};
    buffer_printf(&create, "CREATE TABLE t%td (id INTEGER PRIMARY KEY", number);
    buffer_printf(&insert, "INSERT INTO t%td VALUES (NULL", number);
    for (size_t i = 0; i < table->columns.count; i++) {
        if (!table->columns.items[i].is_used)
            continue;
        ARRAY_PUSH(load->columns, &table->columns.items[i]);
        buffer_printf(&create, ", c%zu %s", i, sql_declared_type(&table->columns.items[i]));
        buffer_printf(&insert, ", ?");
    }
    buffer_append_byte(&create, ')');
    buffer_append_byte(&insert, ')');
    bool ok = sqlite3_exec(store, buffer_text(&create), NULL, NULL, NULL) == SQLITE_OK &&
              sqlite3_prepare_v2(store, buffer_text(&insert), -1, &load->insert, NULL) == SQLITE_OK;
    buffer_free(&create);
    buffer_free(&insert);
    return ok;
}

static bool fill(struct load *load, struct error *err) {
    struct query *query = load->session->query;
    const char *const types[] = {load->table->name, NULL};
    struct sample_totals totals;
    if (!load->table->is_samples)
        return load->table->events == 0 ||
               query_events(query, &(struct event_request){types, take_event, load}, err);
    const struct sql_column *columns = load->table->columns.items;
    unsigned flags =
        SAMPLES_TIMED | (columns[SQL_SAMPLE_STACK].is_used ? 0 : SAMPLES_WITHOUT_STACKS);
    struct sample_request request = {NULL, flags, take_sample, load};
    return query_samples(query, &request, &totals, err) &&
           (!load->has_failed || sql_store_fail(load->session, err));
}

bool sql_store_load(struct sql_session *session, struct sql_table *table, struct error *err) {
    struct load load = {session, table};
    table->is_loaded = prepare(&load) ? fill(&load, err) : sql_store_fail(session, err);
    sqlite3_finalize(load.insert);
    free(load.columns.items);
    map_free(&load.node_by_trace);
    return table->is_loaded;
}
