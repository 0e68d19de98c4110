#include "model/table.h"

#include <math.h>

struct cell cell_number(double value) {
    if (!isfinite(value))
        return cell_null();
    if (fabs(value) < 0x1p63 && value == (double)(int64_t)value)
        return cell_integer((int64_t)value);
    return (struct cell){.kind = CELL_REAL, .real = value};
}

double cell_as_number(struct cell cell) {
    if (cell.kind == CELL_INTEGER)
        return (double)cell.integer;
    return cell.kind == CELL_REAL ? cell.real : 0;
}

enum column_type column_type_of(enum unit unit) {
    static const enum column_type TYPES[] = {[UNIT_NONE] = COLUMN_COUNT,
                                             [UNIT_NANOSECONDS] = COLUMN_DURATION,
                                             [UNIT_BYTES] = COLUMN_BYTES};
    return TYPES[unit];
}

void table_add_columns(struct table *table, const struct column *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(table->columns, columns[i]);
}

struct cell *table_add_row(struct table *table) {
    size_t start = table->cells.count;
    ARRAY_EXTEND(table->cells, start + table->columns.count);
    return table->cells.items + start;
}

int table_column_named(const struct table *table, const char *name) {
    for (size_t i = 0; i < table->columns.count; i++) {
        if (strcmp(table->columns.items[i].name, name) == 0)
            return (int)i;
    }
    return -1;
}

struct ordering {
    size_t column_count;
    size_t column, then;
    enum sort_order order;
};

static int compare_cells(struct cell a, struct cell b, enum sort_order order) {
    int result;
    if (a.kind == CELL_NULL || b.kind == CELL_NULL)
        return (a.kind == CELL_NULL) - (b.kind == CELL_NULL);
    if (a.kind == CELL_TEXT && b.kind == CELL_TEXT)
        result = strcmp(a.text, b.text);
    else if (a.kind == CELL_TEXT || b.kind == CELL_TEXT)
        result = a.kind == CELL_TEXT ? 1 : -1;
    else if (a.kind == CELL_INTEGER && b.kind == CELL_INTEGER)
        result = (a.integer > b.integer) - (a.integer < b.integer);
    else
        result = (cell_as_number(a) > cell_as_number(b)) - (cell_as_number(a) < cell_as_number(b));
    return order == SORT_ASCENDING ? result : -result;
}

static int compare_rows(const void *left, const void *right, void *context) {
    const struct cell *a = left;
    const struct cell *b = right;
    const struct ordering *by = context;
    int result = compare_cells(a[by->column], b[by->column], by->order);
    if (result == 0)
        result = compare_cells(a[by->then], b[by->then], by->order);
    for (size_t i = 0; result == 0 && i < by->column_count; i++) {
        bool has_text = a[i].kind == CELL_TEXT || b[i].kind == CELL_TEXT;
        result = compare_cells(a[i], b[i], has_text ? SORT_ASCENDING : SORT_DESCENDING);
    }
    return result;
}

void table_sort(struct table *table, const char *column, enum sort_order order) {
    table_sort_then(table, column, column, order);
}

void table_sort_then(struct table *table, const char *column, const char *then,
                     enum sort_order order) {
    int index = table_column_named(table, column);
    int next = table_column_named(table, then);
    struct ordering by = {table->columns.count, (size_t)index, (size_t)next, order};
    if (index >= 0 && next >= 0 && table_row_count(table) > 1)
        qsort_r(table->cells.items, table_row_count(table), by.column_count * sizeof(struct cell),
                compare_rows, &by);
}

void table_free(struct table *table) {
    free(table->columns.items);
    free(table->cells.items);
    arena_free(&table->arena);
    *table = (struct table){0};
}
