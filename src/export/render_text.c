/* A table for people: aligned, with units, and no wider than the terminal. */
#include "export/number.h"
#include "export/render.h"
#include "export/terminal.h"
#include "query/moment.h"
#include "views/findings/findings.h"

#include <inttypes.h>
#include <math.h>

enum { GAP = 2, SHARE_WIDTH = 7, LEAST_TEXT_WIDTH = 12, MAX_PADDED_WIDTH = 100, MAX_INDENT = 200 };

struct shown_column {
    const struct column *column;
    size_t index;
    char heading[64];
    size_t width;
    bool is_text;
    bool has_share;
    bool is_indented;
};

struct layout {
    const struct table *table;
    struct terminal terminal;
    struct shown_column *columns;
    size_t count;
    size_t rows;
    size_t width;
};

struct scratch {
    char text[64];
};

static const char *format_number(struct cell cell, struct scratch *scratch) {
    double real = cell_as_number(cell);
    bool is_whole = cell.kind == CELL_INTEGER;
    char *text = scratch->text;
    size_t size = sizeof scratch->text;
    if (cell.type == COLUMN_BOOLEAN)
        return real != 0 ? "true" : "false";
    if (cell.type == COLUMN_RATIO)
        snprintf(text, size, "%.1f%%", real * 100);
    else if (!is_whole && fabs(real) >= 1000 && fabs(real) < 0x1p63)
        snprintf(text, size, "%s", units_format(UNIT_NONE, llround(real)).text);
    else if (!is_whole)
        snprintf(text, size, "%.6g", real);
    else if (cell.type == COLUMN_DURATION && cell.integer == INT64_MAX)
        return "forever";
    else if (cell.type == COLUMN_DURATION)
        snprintf(text, size, "%s", units_format(UNIT_NANOSECONDS, cell.integer).text);
    else if (cell.type == COLUMN_BYTES)
        snprintf(text, size, "%s", units_format(UNIT_BYTES, cell.integer).text);
    else if (cell.type == COLUMN_TIME)
        snprintf(text, size, "%s", moment_format(cell.integer).text);
    else if (cell.type == COLUMN_COUNT)
        snprintf(text, size, "%s", units_format(UNIT_NONE, cell.integer).text);
    else
        snprintf(text, size, "%" PRId64, cell.integer);
    return text;
}

static const char *format_cell(struct cell cell, const struct column *column,
                               struct scratch *scratch) {
    if (cell.kind == CELL_NULL)
        return "-";
    return cell.kind == CELL_TEXT ? cell.text : format_number(number_settle(cell, column), scratch);
}

static void make_heading(struct shown_column *shown) {
    snprintf(shown->heading, sizeof shown->heading, "%s", shown->column->name);
    char *suffix = strrchr(shown->heading, '_');
    bool has_unit = shown->column->type != COLUMN_TEXT;
    if (has_unit && suffix && (strcmp(suffix, "_ns") == 0 || strcmp(suffix, "_bytes") == 0))
        *suffix = 0;
    for (char *at = shown->heading; has_unit && *at; at++)
        *at = *at == '_' ? ' ' : *at;
}

static size_t indent_of(const struct layout *layout, const struct shown_column *shown, size_t row) {
    double depth = cell_as_number(table_row(layout->table, row)[0]);
    return shown->is_indented ? (size_t)fmin(depth, MAX_INDENT) : 0;
}

/* False when the column holds nothing but nulls. */
static bool measure(const struct layout *layout, struct shown_column *shown) {
    bool has_value = false;
    make_heading(shown);
    shown->width = terminal_width(shown->heading);
    for (size_t row = 0; row < layout->rows; row++) {
        struct cell cell = table_row(layout->table, row)[shown->index];
        struct scratch scratch;
        size_t width = terminal_width(format_cell(cell, shown->column, &scratch));
        shown->width = max_u64(shown->width, indent_of(layout, shown, row) + width);
        has_value |= cell.kind != CELL_NULL;
    }
    return has_value;
}

static void choose_columns(struct layout *layout) {
    const struct table *table = layout->table;
    layout->columns = memory_zeroed(table->columns.count, sizeof *layout->columns);
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        struct shown_column shown = {
            .column = column,
            .index = i,
            .is_text = column->type == COLUMN_TEXT || column->type == COLUMN_NAME,
            .has_share = column->whole > 0,
            .is_indented = table->shape == SHAPE_TREE && i + 1 == table->columns.count,
        };
        if (column->audience != FOR_SCRIPTS &&
            (measure(layout, &shown) || column->type == COLUMN_TEXT))
            layout->columns[layout->count++] = shown;
    }
}

static size_t total_width(const struct layout *layout) {
    size_t total = 0;
    for (size_t i = 0; i < layout->count; i++)
        total += (i > 0 ? GAP : 0) + layout->columns[i].width +
                 (layout->columns[i].has_share ? SHARE_WIDTH : 0);
    return total;
}

/* Narrows the widest text first. False when even the narrowest table is too wide. */
static bool fit(struct layout *layout) {
    for (size_t i = 0; i < layout->count; i++) {
        size_t *width = &layout->columns[i].width;
        if (layout->width > 0)
            *width = min_u64(*width, layout->width);
        else if (layout->columns[i].is_text) /* One long name must not push all rows aside. */
            *width = min_u64(*width, MAX_PADDED_WIDTH);
    }
    while (layout->width > 0 && total_width(layout) > layout->width) {
        struct shown_column *widest = NULL;
        struct shown_column *last_share = NULL;
        for (struct shown_column *at = layout->columns; at < layout->columns + layout->count;
             at++) {
            widest = at->is_text && (!widest || at->width > widest->width) ? at : widest;
            last_share = at->has_share ? at : last_share;
        }
        if (widest && widest->width > LEAST_TEXT_WIDTH)
            widest->width--;
        else if (last_share)
            last_share->has_share = false;
        else
            return false;
    }
    return true;
}

/* Leaves out the columns that are IF_ROOM when the rest then fit. */
static bool fit_or_trim(struct layout *layout) {
    struct layout trimmed = *layout;
    trimmed.columns = memory_zeroed(layout->count + 1, sizeof *trimmed.columns);
    trimmed.count = 0;
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->columns[i].column->audience != IF_ROOM)
            trimmed.columns[trimmed.count++] = layout->columns[i];
    }
    bool fits = fit(layout);
    if (!fits && fit(&trimmed)) {
        free(layout->columns);
        *layout = trimmed;
        return true;
    }
    free(trimmed.columns);
    return fits;
}

/* Spaces are owed until something follows them, so that no line ends in any. */
static void write_cell(const struct layout *layout, const struct shown_column *shown,
                       const char *text, enum style style, size_t indent, size_t *owed) {
    const struct terminal *terminal = &layout->terminal;
    size_t room = shown->width - min_u64(indent, shown->width);
    size_t used = terminal_width(text);
    if (!shown->is_text)
        *owed += room - min_u64(used, room);
    if (*text) {
        terminal_pad(terminal, *owed + indent);
        *owed = 0;
    }
    if (layout->width > 0)
        used = terminal_write_cut(terminal, text, style, room, shown->column->type == COLUMN_NAME);
    else
        terminal_write(terminal, text, style);
    if (shown->is_text)
        *owed += room - min_u64(used, room);
}

static void write_row(const struct layout *layout, size_t row) {
    size_t owed = 0;
    for (size_t i = 0; i < layout->count; i++, owed += GAP) {
        const struct shown_column *shown = &layout->columns[i];
        struct cell cell = table_row(layout->table, row)[shown->index];
        struct scratch scratch;
        size_t indent = indent_of(layout, shown, row);
        if (layout->width > 0) /* Deep calls start again from the left. */
            indent %= max_u64(shown->width * 3 / 5, 1);
        write_cell(layout, shown, format_cell(cell, shown->column, &scratch), STYLE_PLAIN, indent,
                   &owed);
        if (shown->has_share && cell.kind != CELL_NULL) {
            snprintf(scratch.text, sizeof scratch.text, "%*.1f%%", SHARE_WIDTH - 1,
                     100 * cell_as_number(cell) / shown->column->whole);
            terminal_write(&layout->terminal, scratch.text, STYLE_FAINT);
        } else if (shown->has_share) {
            owed += SHARE_WIDTH;
        }
    }
    fputc('\n', layout->terminal.out);
}

static void write_grid(const struct layout *layout) {
    size_t owed = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct shown_column *shown = &layout->columns[i];
        write_cell(layout, shown, shown->heading, STYLE_FAINT, 0, &owed);
        owed += GAP + (shown->has_share ? SHARE_WIDTH : 0);
    }
    fputc('\n', layout->terminal.out);
    for (size_t row = 0; row < layout->rows; row++)
        write_row(layout, row);
}

/* Each row as lines of "heading: value", with nothing cut. */
static void write_records(const struct layout *layout) {
    for (size_t row = 0; row < layout->rows; row++) {
        struct arena arena = {0};
        if (row > 0)
            fputc('\n', layout->terminal.out);
        for (size_t i = 0; i < layout->count; i++) {
            const struct shown_column *shown = &layout->columns[i];
            struct cell cell = table_row(layout->table, row)[shown->index];
            struct scratch scratch;
            const char *line = arena_printf(&arena, "%s: %s", shown->heading,
                                            format_cell(cell, shown->column, &scratch));
            if (cell.kind != CELL_NULL)
                terminal_paragraph(&layout->terminal, line, STYLE_PLAIN, i > 0 ? GAP : 0,
                                   layout->width);
        }
        arena_free(&arena);
    }
}

/* Each row as a column of values beside their headings. Text of several lines goes below its own.
 */
static void write_upright(const struct layout *layout) {
    size_t width = 0;
    for (size_t i = 0; i < layout->count; i++)
        width = max_u64(width, terminal_width(layout->columns[i].heading) + GAP);
    for (size_t row = 0; row < layout->rows; row++) {
        if (row > 0)
            fputc('\n', layout->terminal.out);
        for (size_t i = 0; i < layout->count; i++) {
            const struct shown_column *shown = &layout->columns[i];
            struct scratch scratch;
            const char *text =
                format_cell(table_row(layout->table, row)[shown->index], shown->column, &scratch);
            bool is_below = strchr(text, '\n') ||
                            (layout->width > 0 && width + terminal_width(text) > layout->width);
            terminal_write(&layout->terminal, shown->heading, STYLE_FAINT);
            if (is_below)
                fputc('\n', layout->terminal.out);
            else if (*text)
                terminal_pad(&layout->terminal, width - terminal_width(shown->heading));
            terminal_paragraph(&layout->terminal, text, STYLE_PLAIN, is_below ? GAP : 0,
                               layout->width);
        }
    }
}

/* A command stays on one line however long it is, so that it can be pasted. */
static void write_findings(const struct layout *layout) {
    const struct terminal *terminal = &layout->terminal;
    struct arena arena = {0};
    for (size_t row = 0; row < layout->rows; row++) {
        const struct cell *cells = table_row(layout->table, row);
        const char *severity = cells[FINDING_SEVERITY].text;
        const char *heading = arena_printf(&arena, "%s: %s", severity, cells[FINDING_RULE].text);
        size_t stake = cells[FINDING_BYTES].kind != CELL_NULL ? FINDING_BYTES : FINDING_TIME;
        struct scratch scratch;
        if (cells[stake].kind != CELL_NULL)
            heading = arena_printf(
                &arena, "%s, %s at stake", heading,
                format_cell(cells[stake], &layout->table->columns.items[stake], &scratch));
        fputc('\n', terminal->out);
        terminal_paragraph(terminal, heading,
                           severity_named(severity) == SEVERITY_HIGH ? STYLE_WARNING : STYLE_TITLE,
                           0, layout->width);
        terminal_paragraph(terminal, cells[FINDING_SUMMARY].text, STYLE_PLAIN, GAP, layout->width);
        terminal_paragraph(terminal, cells[FINDING_ADVICE].text, STYLE_PLAIN, GAP, layout->width);
        terminal_paragraph(terminal, cells[FINDING_COMMAND].text, STYLE_FAINT, GAP, 0);
    }
    arena_free(&arena);
}

void render_text(FILE *out, const struct table *table, const struct render_options *options) {
    struct layout layout = {table, terminal_open(out, options->has_colour),
                            .rows = render_row_count(table, options), .width = options->width};
    if (table->title && layout.rows > 0)
        terminal_paragraph(&layout.terminal, table->title, STYLE_TITLE, 0, layout.width);
    choose_columns(&layout);
    if (layout.rows == 0)
        terminal_paragraph(&layout.terminal, table->empty_reason ? table->empty_reason : "No rows.",
                           STYLE_PLAIN, 0, layout.width);
    else if (table->is_upright)
        write_upright(&layout);
    else if (table->shape == SHAPE_FINDINGS)
        write_findings(&layout);
    else if (fit_or_trim(&layout))
        write_grid(&layout);
    else
        write_records(&layout);

    size_t left = table_row_count(table) - layout.rows;
    if (left > 0) {
        char line[256];
        snprintf(line, sizeof line, "%s more; %s shows all",
                 units_format(UNIT_NONE, (int64_t)left).text,
                 options->more ? options->more : "--limit 0");
        terminal_paragraph(&layout.terminal, line, STYLE_FAINT, 0, layout.width);
    }
    free(layout.columns);
    terminal_close(&layout.terminal);
}
