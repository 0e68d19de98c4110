#include "page/heap_page.h"

#include "page/embed.h"

EMBED(SERVED_HEAP_PAGE, "heap-served.html");

/* A statement holds up every other question. */
#define MOST_SQL_NS (30 * NS_PER_S)

enum { MOST_ROWS = 10 * 1000, MOST_CLASSES = 200 * 1000, MOST_TILES = 2000, MOST_OWNERS = 100 };

struct bytes heap_page_for_serving(void) {
    return EMBEDDED(SERVED_HEAP_PAGE);
}

static bool is_named(const char *name, const char *wanted) {
    return name && strcmp(name, wanted) == 0;
}

bool heap_page_build(const struct heap_page *page, const struct question *question, size_t rows,
                     struct table *table, struct error *err) {
    const char *name = question_get(question, "name");
    const char *statement = question_get(question, "statement");
    char limit[24];
    snprintf(limit, sizeof limit, "%zu",
             is_named(name, "treemap")  ? MOST_TILES
             : is_named(name, "owners") ? MOST_OWNERS
                                        : rows);
    struct heap_options options = page->options;
    options.id = question_get(question, "id");
    options.class_name = question_get(question, "class");
    options.reachability = question_get(question, "reachability");
    options.limit = limit;
    options.most_sql_ns = MOST_SQL_NS;
    if (is_named(question->name, "sql"))
        return heap_sql(page->heap, statement, &options, table, err);
    if (is_named(question->name, "diff"))
        return page->baseline ? heap_diff(page->baseline, page->heap, &options, table, err)
                              : error_set(err, ERR_USAGE, "name an earlier dump with --baseline");
    if (!is_named(question->name, "view"))
        return error_set(err, ERR_USAGE, "a heap dump's page has no question '%s'", question->name);
    const struct heap_view *view = heap_view_named(name ? name : "", err);
    return view && heap_view_build(view, page->heap, &options, table, err);
}

/* What `ijen view` needs to print the same. It refuses an option that the view would ignore. */
static const char *flags_of(const struct heap_view *view, const struct heap_options *options,
                            struct arena *arena) {
    bool counts_garbage = options->unreachable && view->takes & TAKES_UNREACHABLE;
    return arena_printf(arena, "%s%s%s", options->dump ? " --dump " : "",
                        options->dump ? options->dump : "", counts_garbage ? " --unreachable" : "");
}

static bool describe(const struct heap_page *page, struct wire *wire, struct error *err) {
    struct table table = {0};
    wire_add_fact(&table, "title", cell_text(page->title));
    wire_add_fact(&table, "baseline", cell_text(page->baseline_title));
    wire_add_fact(&table, "has_recording", cell_integer(page->options.recording != NULL));
    wire_add_fact(&table, "has_values", cell_integer(!page->options.no_values));
    wire_take(wire, "facts", &table);
    TABLE_COLUMNS(&table, {"name", COLUMN_TEXT}, {"summary", COLUMN_TEXT}, {"flags", COLUMN_TEXT});
    for (const struct heap_view *const *view = HEAP_VIEWS; *view; view++)
        TABLE_ROW(&table, cell_text((*view)->name), cell_text((*view)->summary),
                  cell_text(flags_of(*view, &page->options, &table.arena)));
    wire_take(wire, "views", &table);
    wire_add_texts(wire, "notices", heap_warnings(page->heap));
    if (page->baseline)
        wire_add_texts(wire, "baseline_notices", heap_warnings(page->baseline));
    bool ok =
        heap_view_build(heap_view_named("summary", err), page->heap, &page->options, &table, err);
    wire_take(wire, "summary", &table);
    return ok;
}

void heap_page_answer(const struct heap_page *page, const struct question *question,
                      struct wire *wire) {
    struct table table = {0};
    struct error err;
    bool is_about = is_named(question->name, "about");
    /* A filter must find any class, however small. */
    bool is_by_class =
        is_named(question->name, "diff") || is_named(question_get(question, "name"), "classes");
    if (!(is_about ? describe(page, wire, &err)
                   : heap_page_build(page, question, is_by_class ? MOST_CLASSES : MOST_ROWS, &table,
                                     &err)))
        wire_fail(wire, &err);
    else if (!is_about)
        wire_add(wire, "view", &table);
    table_free(&table);
}
