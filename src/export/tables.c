/* The formats of `convert` that are a report or a view: text, tree and csv. */
#include "export/format.h"
#include "export/render.h"
#include "views/core.h"

enum { ROWS_IN_A_FILE = 100 };

static bool write_view(const struct export_job *job, const struct view *view,
                       void (*render)(FILE *, const struct table *, const struct render_options *),
                       struct error *err) {
    struct table table = {0};
    struct render_options options = render_options_for(job->out);
    bool ok = view_build(view, job->query, 0, &table, err);
    if (ok)
        render(job->out, &table, &options);
    table_free(&table);
    return ok;
}

static bool write_tree(const struct export_job *job, struct error *err) {
    return write_view(job, &view_tree, render_text, err);
}

static bool write_csv(const struct export_job *job, struct error *err) {
    return write_view(job, &view_methods, render_csv, err);
}

static bool write_text(const struct export_job *job, struct error *err) {
    struct report report = {0};
    struct render_options options = render_options_for(job->out);
    options.limit = job->is_report ? 0 : ROWS_IN_A_FILE;
    bool ok = report_build(job->query, &report, err);
    if (ok)
        render_report(job->out, &report, &options);
    report_free(&report);
    return ok;
}

const struct export_format export_tree = {
    .name = "tree",
    .extensions = {".tree"},
    .summary = "the whole call tree, as indented text",
    .write = write_tree,
};

const struct export_format export_text = {
    .name = "text",
    .extensions = {".txt", ".text"},
    .summary = "the report, with the top 100 of each resource",
    .write = write_text,
    .can_report = true,
};

const struct export_format export_csv = {
    .name = "csv",
    .extensions = {".csv"},
    .summary = "every method's own and total weight, for a spreadsheet",
    .write = write_csv,
};
