/* What a view yields: typed columns and rows of cells, with a shape that says how to read them.
 * The terminal, JSON, CSV and the page draw tables and know no view. Start from {0}. */
#ifndef IJEN_MODEL_TABLE_H
#define IJEN_MODEL_TABLE_H

#include "base/arena.h"
#include "base/units.h"

enum shape {
    SHAPE_TABLE,
    SHAPE_TREE,      /* Rows in pre-order; the first column is the depth, from 0. */
    SHAPE_SERIES,    /* The first column is a time, ascending; the rest are values then. */
    SHAPE_INTERVALS, /* The first two columns are a start time and a duration. */
    SHAPE_FINDINGS,  /* Each row is a paragraph: its text is wrapped and never cut. */
};

enum column_type {
    COLUMN_TEXT,
    COLUMN_NAME,     /* Text whose end matters most: a class, a frame, a path. */
    COLUMN_COUNT,    /* A quantity with no unit. */
    COLUMN_ID,       /* A number that is not a quantity: a line, a thread id. */
    COLUMN_DURATION, /* Nanoseconds. */
    COLUMN_TIME,     /* Nanoseconds since 1970. */
    COLUMN_BYTES,
    COLUMN_RATIO, /* 1.0 is 100%. */
    COLUMN_BOOLEAN,
};

enum column_audience {
    FOR_ALL,
    FOR_PEOPLE,  /* Terminal and page. */
    FOR_SCRIPTS, /* JSON and CSV. */
    IF_ROOM,     /* All, but for a terminal that it would not fit. */
};

struct column {
    const char *name; /* A promise to scripts. Headings drop a last `_ns` or `_bytes`. */
    enum column_type type;
    enum column_audience audience;
    double whole; /* When above 0, people also see each cell as a share of this. */
};

enum cell_kind { CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_TEXT };

struct cell {
    enum cell_kind kind;
    /* For a number in a COLUMN_TEXT, as in a list of names and values: its own type. */
    enum column_type type;
    union {
        int64_t integer;
        double real;      /* Rounded for output when it is a duration, a time or bytes. */
        const char *text; /* Valid UTF-8 that outlives the table; see `arena`. */
    };
};

struct table {
    enum shape shape;
    const char *title;        /* For people; may be NULL. */
    const char *empty_reason; /* Shown to people in place of no rows; may be NULL. */
    bool is_upright;          /* People see each row as a list of names and values. */
    ARRAY(struct column) columns;
    ARRAY(struct cell) cells; /* Row by row. */
    struct arena arena;       /* For text that nothing else owns. */
};

/* What was not measured is null, never 0. */
static inline struct cell cell_null(void) {
    return (struct cell){.kind = CELL_NULL};
}

static inline struct cell cell_integer(int64_t value) {
    return (struct cell){.kind = CELL_INTEGER, .integer = value};
}

/* NULL gives a null cell. */
static inline struct cell cell_text(const char *text) {
    return (struct cell){.kind = text ? CELL_TEXT : CELL_NULL, .text = text};
}

/* NaN gives a null cell, and a whole number an integer one. */
struct cell cell_number(double value);

static inline struct cell cell_typed(struct cell cell, enum column_type type) {
    cell.type = type;
    return cell;
}

/* 0 for a null or a text. */
double cell_as_number(struct cell cell);

enum column_type column_type_of(enum unit unit);

/* All columns are added before the first row. */
void table_add_columns(struct table *table, const struct column *columns, size_t count);
#define TABLE_COLUMNS(table, ...)                                                                  \
    table_add_columns(table, (struct column[]){__VA_ARGS__},                                       \
                      sizeof((struct column[]){__VA_ARGS__}) / sizeof(struct column))

/* Appends a row of nulls and lends it until the next is added. */
struct cell *table_add_row(struct table *table);

/* Appends a row with a cell for each column. */
#define TABLE_ROW(table, ...)                                                                      \
    memcpy(table_add_row(table), (struct cell[]){__VA_ARGS__}, sizeof((struct cell[]){__VA_ARGS__}))

static inline size_t table_row_count(const struct table *table) {
    return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static inline struct cell *table_row(const struct table *table, size_t row) {
    return table->cells.items + row * table->columns.count;
}

/* -1 when there is none. */
int table_column_named(const struct table *table, const char *name);

enum sort_order { SORT_ASCENDING, SORT_DESCENDING };

/* Nulls go last. Ties go by the other columns from the left, text ascending and numbers
 * descending, so the order never depends on the order of input. */
void table_sort(struct table *table, const char *column, enum sort_order order);

/* The same, but ties go by the column `then` first. */
void table_sort_then(struct table *table, const char *column, const char *then,
                     enum sort_order order);

void table_free(struct table *table);

#endif
