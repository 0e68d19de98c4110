/* The SQLite module behind every table: plans a scan, and runs it on the store.
 *
 * A plan is text: the columns to index, a semicolon, and a WHERE clause for the store. SQLite
 * tests every row again, so a plan may pass too many rows but must never drop one. */
#include "sql/session.h"

#include <math.h>

enum { LAST_USED_BIT = 63, MAX_TERMS = 8 };

struct source {
    struct sql_session *session;
    struct sql_table *table;
};

struct virtual_table {
    sqlite3_vtab base;
    struct source source;
    struct names plans;
    ARRAY(uint64_t) runs; /* By plan. */
};

struct scan_cursor {
    sqlite3_vtab_cursor base;
    sqlite3_stmt *rows;
    uint32_t plan;
    bool is_at_end;
    int place_of[SQL_MAX_COLUMNS]; /* Of each used column, in `rows`. */
};

static int connect_table(sqlite3 *database, void *argument, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **message) {
    (void)argc, (void)argv, (void)message;
    const struct source *source = argument;
    sqlite3_str *text = sqlite3_str_new(database);
    sqlite3_str_appendall(text, "CREATE TABLE x (");
    for (size_t i = 0; i < source->table->columns.count; i++) {
        const struct sql_column *column = &source->table->columns.items[i];
        sqlite3_str_appendf(text, "%s\"%w\" %s%s", i > 0 ? ", " : "", column->name,
                            sql_declared_type(column), column->is_hidden ? " HIDDEN" : "");
    }
    sqlite3_str_appendall(text, source->table->columns.count > 0 ? ")" : "startTime)");
    char *declaration = sqlite3_str_finish(text);
    memory_require(declaration != NULL);
    int result = sqlite3_declare_vtab(database, declaration);
    sqlite3_free(declaration);
    if (result != SQLITE_OK)
        return result;
    struct virtual_table *table = memory_zeroed(1, sizeof *table);
    table->source = *source;
    source->table->is_opened = true;
    *out = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base) {
    struct virtual_table *table = (struct virtual_table *)base;
    names_free(&table->plans);
    free(table->runs.items);
    free(table);
    return SQLITE_OK;
}

static const char *comparison_of(int operation) {
    switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return "=";
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return ">=";
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return "<=";
    default:
        return NULL;
    }
}

struct planner {
    const struct sql_table *table;
    sqlite3_index_info *info;
    struct buffer keys, terms;
    int count;
    double rows;
};

static void add_terms(struct planner *planner, bool equalities) {
    sqlite3_index_info *info = planner->info;
    for (int i = 0; i < info->nConstraint && planner->count < MAX_TERMS; i++) {
        int column = info->aConstraint[i].iColumn;
        const char *comparison = comparison_of(info->aConstraint[i].op);
        if (!info->aConstraint[i].usable || !comparison || (*comparison == '=') != equalities ||
            (size_t)column >= planner->table->columns.count ||
            sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") != 0)
            continue;
        /* Text that meets a number is compared as the other side's column says, which the store
         * cannot know. The bit asks `filter` to look out for that. */
        if (planner->table->columns.items[column].storage == SQL_TEXT)
            info->idxNum |= 1 << planner->count;
        buffer_printf(&planner->keys, "%sc%d", planner->count > 0 ? "," : "", column);
        buffer_printf(&planner->terms, " AND c%d %s ?", column, comparison);
        info->aConstraintUsage[i].argvIndex = ++planner->count;
        planner->rows /= equalities ? 100 : 8;
    }
}

static bool matches_stack_as_text(const struct sql_table *table, const sqlite3_index_info *info) {
    for (int i = 0; i < info->nConstraint; i++) {
        size_t column = (size_t)info->aConstraint[i].iColumn;
        int operation = info->aConstraint[i].op;
        if ((operation == SQLITE_INDEX_CONSTRAINT_LIKE ||
             operation == SQLITE_INDEX_CONSTRAINT_GLOB) &&
            column < table->columns.count && table->columns.items[column].storage == SQL_STACK)
            return true;
    }
    return false;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *info) {
    struct sql_table *table = ((struct virtual_table *)base)->source.table;
    if (matches_stack_as_text(table, info)) {
        base->zErrMsg = sqlite3_mprintf("a stack is not text; use stack_contains(stackTrace, "
                                        "PATTERN) or stack_text(stackTrace)");
        return SQLITE_ERROR;
    }
    for (size_t i = 0; i < table->columns.count; i++)
        table->columns.items[i].is_used |= info->colUsed >> min_u64(i, LAST_USED_BIT) & 1;

    /* The samples are not counted before they are read, and are usually the most. */
    double rows = table->is_samples ? 1e6 : (double)table->events + 100;
    struct planner planner = {table, info, .rows = rows};
    add_terms(&planner, true);
    add_terms(&planner, false);
    info->idxStr =
        sqlite3_mprintf("%s;1%s", buffer_text(&planner.keys), buffer_text(&planner.terms));
    memory_require(info->idxStr != NULL);
    info->needToFreeIdxStr = true;
    info->estimatedRows = (sqlite3_int64)planner.rows + 1;
    info->estimatedCost = planner.rows + log2(rows);
    buffer_free(&planner.keys);
    buffer_free(&planner.terms);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out) {
    (void)base;
    struct scan_cursor *cursor = memory_zeroed(1, sizeof *cursor);
    *out = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    sqlite3_finalize(((struct scan_cursor *)base)->rows);
    free(base);
    return SQLITE_OK;
}

static int fail(const struct virtual_table *table) {
    sql_store_fail(table->source.session, &table->source.session->failure);
    return SQLITE_ERROR;
}

static int next_row(sqlite3_vtab_cursor *base) {
    struct scan_cursor *cursor = (struct scan_cursor *)base;
    int result = sqlite3_step(cursor->rows);
    cursor->is_at_end = result != SQLITE_ROW;
    return result == SQLITE_ROW || result == SQLITE_DONE
               ? SQLITE_OK
               : fail((struct virtual_table *)base->pVtab);
}

/* A plan that runs twice is the inner side of a join, and is worth an index. */
static bool start_plan(struct virtual_table *table, struct scan_cursor *cursor, const char *text) {
    struct sql_session *session = table->source.session;
    const struct sql_table *source = table->source.table;
    ptrdiff_t number = source - session->catalog.tables.items;
    uint32_t plan = names_intern(&table->plans, bytes_of(text));
    int keys = (int)strcspn(text, ";");
    struct buffer sql = {0};
    bool ok = true;
    sqlite3_reset(cursor->rows);
    ARRAY_EXTEND(table->runs, (size_t)plan + 1);
    if (++table->runs.items[plan] == 2 && keys > 0) {
        buffer_printf(&sql, "CREATE INDEX IF NOT EXISTS \"t%td %.*s\" ON t%td (%.*s)", number, keys,
                      text, number, keys, text);
        ok = sqlite3_exec(session->store, buffer_text(&sql), NULL, NULL, NULL) == SQLITE_OK;
    }
    if (ok && cursor->plan != plan) {
        cursor->plan = plan;
        sql.size = 0;
        buffer_printf(&sql, "SELECT id");
        for (int i = 0, place = 0; i < (int)source->columns.count; i++) {
            if (source->columns.items[i].is_used) {
                buffer_printf(&sql, ", c%d", i);
                cursor->place_of[i] = ++place;
            }
        }
        buffer_printf(&sql, " FROM t%td WHERE %s", number, text + keys + 1);
        sqlite3_finalize(cursor->rows);
        ok = sqlite3_prepare_v2(session->store, buffer_text(&sql), -1, &cursor->rows, NULL) ==
             SQLITE_OK;
    }
    buffer_free(&sql);
    return ok;
}

static int filter(sqlite3_vtab_cursor *base, int text_terms, const char *plan, int argc,
                  sqlite3_value **argv) {
    struct scan_cursor *cursor = (struct scan_cursor *)base;
    struct virtual_table *table = (struct virtual_table *)base->pVtab;
    struct source source = table->source;
    if (!source.table->is_loaded &&
        !sql_store_load(source.session, source.table, &source.session->failure))
        return SQLITE_ERROR;
    for (int i = 0; i < argc; i++) {
        int type = sqlite3_value_type(argv[i]);
        if ((text_terms >> i & 1) && (type == SQLITE_INTEGER || type == SQLITE_FLOAT)) {
            plan = ";1";
            argc = 0;
        }
    }
    if (!start_plan(table, cursor, plan))
        return fail(table);
    for (int i = 0; i < argc; i++)
        sqlite3_bind_value(cursor->rows, i + 1, argv[i]);
    return next_row(base);
}

static int is_at_end(sqlite3_vtab_cursor *base) {
    return ((struct scan_cursor *)base)->is_at_end;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    struct scan_cursor *cursor = (struct scan_cursor *)base;
    if (cursor->place_of[column] > 0)
        sqlite3_result_value(context, sqlite3_column_value(cursor->rows, cursor->place_of[column]));
    return SQLITE_OK;
}

static int read_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
    *out = sqlite3_column_int64(((struct scan_cursor *)base)->rows, 0);
    return SQLITE_OK;
}

/* With no xCreate, a module is a table of its own name, connected when a statement names it. */
static const sqlite3_module MODULE = {
    .xConnect = connect_table,
    .xBestIndex = plan_scan,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = read_column,
    .xRowid = read_row_id,
};

int sql_offer_table(struct sql_session *session, struct sql_table *table, const char *name) {
    struct source *source = ARENA_NEW(&session->arena, struct source, 1);
    *source = (struct source){session, table};
    return sqlite3_create_module(session->database, name, &MODULE, source);
}
