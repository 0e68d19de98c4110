#include "export/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct number_text number_text(double value) {
    struct number_text out;
    struct cell cell = cell_number(value);
    if (cell.kind == CELL_INTEGER)
        snprintf(out.text, sizeof out.text, "%" PRId64, cell.integer);
    else
        snprintf(out.text, sizeof out.text, "%.15g", value);
    return out;
}

struct cell number_settle(struct cell cell, const struct column *column) {
    enum column_type type = column->type == COLUMN_TEXT ? cell.type : column->type;
    if (cell.kind == CELL_REAL &&
        (type == COLUMN_DURATION || type == COLUMN_TIME || type == COLUMN_BYTES))
        cell = cell_number(round(cell.real));
    return cell_typed(cell, type);
}
