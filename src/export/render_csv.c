/* A table as CSV (RFC 4180, with LF line ends). A null is an empty field. */
#include "export/number.h"
#include "export/render.h"
#include "export/terminal.h"

#include <inttypes.h>
#include <unistd.h>

static void write_part(FILE *out, const char *text, size_t size, bool is_terminal) {
    if (!is_terminal) {
        fwrite(text, 1, size, out);
        return;
    }
    struct arena arena = {0};
    struct terminal terminal = terminal_open(out, false);
    terminal_write(&terminal, arena_text(&arena, (struct bytes){(const uint8_t *)text, size}),
                   STYLE_PLAIN);
    terminal_close(&terminal);
    arena_free(&arena);
}

static void write_text(FILE *out, const char *text, bool is_terminal) {
    /* A spreadsheet runs a cell that starts like this as a formula, quoted or not. */
    bool is_formula = *text && strchr("=+-@\t\r", *text);
    bool is_quoted = text[strcspn(text, ",;\"\r\n")] != 0;
    if (is_quoted)
        fputc('"', out);
    if (is_formula)
        fputc('\'', out);
    while (*text) {
        size_t size = strcspn(text, "\"");
        write_part(out, text, size, is_terminal);
        text += size;
        for (; *text == '"'; text++)
            fputs("\"\"", out);
    }
    if (is_quoted)
        fputc('"', out);
}

static void write_cell(FILE *out, struct cell cell, bool is_terminal) {
    if (cell.kind == CELL_TEXT)
        write_text(out, cell.text, is_terminal);
    else if (cell.kind == CELL_REAL)
        fputs(number_text(cell.real).text, out);
    else if (cell.kind == CELL_INTEGER && cell.type == COLUMN_BOOLEAN)
        fputs(cell.integer ? "true" : "false", out);
    else if (cell.kind == CELL_INTEGER)
        fprintf(out, "%" PRId64, cell.integer);
}

/* With no cells, the headings. */
static void write_row(FILE *out, const struct table *table, const struct cell *cells,
                      bool is_terminal) {
    const char *separator = "";
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (column->audience == FOR_PEOPLE)
            continue;
        fputs(separator, out);
        separator = ",";
        write_cell(out, cells ? number_settle(cells[i], column) : cell_text(column->name),
                   is_terminal);
    }
    fputc('\n', out);
}

void render_csv(FILE *out, const struct table *table, const struct render_options *options) {
    bool is_terminal = isatty(fileno(out));
    write_row(out, table, NULL, is_terminal);
    for (size_t row = 0; row < render_row_count(table, options); row++)
        write_row(out, table, table_row(table, row), is_terminal);
}
