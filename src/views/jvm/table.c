/* jvm_view_build: runs a view's tally and makes its table. */
#include "views/jvm/tally.h"

#include <ctype.h>

static bool is_fallback(const struct jvm_view *view, size_t index) {
    const struct measure *measures = view->measures.items;
    return index > 0 && strcmp(measures[index].name, measures[index - 1].name) == 0;
}

static bool is_shown(const struct jvm_view *view, size_t index) {
    return view->measures.items[index].name[0] != '_' && !is_fallback(view, index);
}

static void add_columns(const struct tally *tally, struct table *table) {
    const struct jvm_view *view = tally->view;
    for (size_t m = 0; m < view->measures.count; m++) {
        const struct measure *measure = &view->measures.items[m];
        if (is_shown(view, m))
            TABLE_COLUMNS(table, {measure->name, measure->type, measure->audience});
    }
    TABLE_COLUMNS(table, {"jvm", COLUMN_ID, tally->origins.jvms.count > 1 ? FOR_ALL : FOR_SCRIPTS});
}

static struct cell term_of(struct tally *tally, uint32_t jvm, const struct cell *cells,
                           size_t count, const char *name) {
    for (size_t m = 0; m < count; m++) {
        if (strcmp(tally->view->measures.items[m].name, name) == 0)
            return cells[m];
    }
    return cell_integer(
        origins_elapsed_ns(&tally->origins, jvm, tally->query->from_ns, tally->query->to_ns));
}

static struct cell finish_cell(struct tally *tally, size_t row, const struct cell *cells, size_t m,
                               struct arena *arena) {
    enum reduction reduction = tally->view->measures.items[m].reduction;
    uint32_t jvm = tally->rows.items[row].jvm;
    if (reduction == FORMULA) {
        struct expression formula = tally->measures[m].field;
        struct cell cell = term_of(tally, jvm, cells, m, formula.terms[0]);
        for (const char *const *term = formula.terms + 1; *term; term++)
            cell = cell_combine(cell, formula.sign, term_of(tally, jvm, cells, m, *term));
        return cell;
    }
    struct reducer *reducer = &tally->reducers.items[row * tally->view->measures.count + m];
    bool is_zero = reducer->count == 0 && (reduction == COUNT || reduction == SUM) &&
                   (tally->measured.items[jvm] >> m & 1);
    return is_zero ? cell_integer(0) : reducer_finish(reducer, reduction, arena);
}

static void add_row(struct tally *tally, size_t row, struct table *table) {
    const struct jvm_view *view = tally->view;
    struct cell cells[JVM_MAX_MEASURES] = {0};
    for (size_t m = 0, first = 0; m < view->measures.count; m++) {
        first = is_fallback(view, m) ? first : m;
        cells[m] = finish_cell(tally, row, cells, m, &table->arena);
        cells[first] = cell_combine(cells[first], '|', cells[m]);
    }
    if (!tally->rows.items[row].is_selected)
        return;
    struct cell *out = table_add_row(table);
    for (size_t m = 0; m < view->measures.count; m++) {
        if (is_shown(view, m))
            *out++ = cells[m];
    }
    *out = cell_integer(tally->rows.items[row].jvm);
}

static const char *explain_absence(const struct tally *tally, struct arena *arena) {
    const char *type = tally->types[0];
    const char *condition = tally->view->condition;
    if (tally->unselected > 0)
        return arena_printf(arena, "The selection leaves out every %s event.", type);
    if (text_starts_with(type, "ijen."))
        return arena_printf(arena,
                            "The recording has no %s events. The source `jvm` writes them%s%s.",
                            type, condition ? " " : "", condition ? condition : "");
    return arena_printf(arena,
                        "The recording has no %s events. The source `jvm` and the JDK's recorder "
                        "(-XX:StartFlightRecording) write them when the setting %s#enabled is "
                        "true%s%s.",
                        type, type, condition ? ", " : "", condition ? condition : "");
}

bool jvm_view_build(const struct view_request *request, struct table *table, struct error *err) {
    const struct jvm_view *view = (const struct jvm_view *)request->view;
    struct tally tally = {view, request->query};
    bool ok = tally_run(&tally, err);
    add_columns(&tally, table);
    for (size_t row = 0; row < tally.rows.count; row++)
        add_row(&tally, row, table);
    const char *order = view->order ? view->order : "jvm";
    table_sort(table, order + (*order == '-'), *order == '-' ? SORT_DESCENDING : SORT_ASCENDING);

    const char *summary = view->view.summary;
    table->title =
        arena_printf(&table->arena, "%c%s%s%s", toupper((unsigned char)*summary), summary + 1,
                     view->caveat ? "; " : "", view->caveat ? view->caveat : "");
    table->empty_reason = ok ? explain_absence(&tally, &table->arena) : NULL;
    table->shape = view->shape;
    table->is_upright = view->is_upright;
    tally_free(&tally);
    return ok;
}
