/* A table as one JSON object, {"rows": [{...}, ...]}, written a row at a time. */
#include "export/number.h"
#include "export/render.h"

#include <jansson.h>

static json_t *json_of(struct cell cell) {
    json_t *text;
    switch (cell.kind) {
    case CELL_INTEGER:
        return cell.type == COLUMN_BOOLEAN ? json_boolean(cell.integer)
                                           : json_integer(cell.integer);
    case CELL_REAL:
        return json_real(cell.real);
    case CELL_TEXT:
        text = json_string(cell.text);
        return text ? text : json_null();
    default:
        return json_null();
    }
}

void render_json(FILE *out, const struct table *table, const struct render_options *options) {
    size_t rows = render_row_count(table, options);
    json_t *object = json_object();
    memory_require(object != NULL);
    fputs("{\"rows\": [", out);
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < table->columns.count; i++) {
            const struct column *column = &table->columns.items[i];
            if (column->audience != FOR_PEOPLE)
                json_object_set_new(object, column->name,
                                    json_of(number_settle(table_row(table, row)[i], column)));
        }
        fputs(row > 0 ? ",\n  " : "\n  ", out);
        json_dumpf(object, out, JSON_REAL_PRECISION(15));
    }
    fputs(rows > 0 ? "\n]}\n" : "]}\n", out);
    json_decref(object);
}
