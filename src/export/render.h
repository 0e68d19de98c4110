/* Tables and reports, written as text, CSV or JSON. Write errors are left in the stream. */
#ifndef IJEN_EXPORT_RENDER_H
#define IJEN_EXPORT_RENDER_H

#include "views/report.h"

#include <stdio.h>

struct render_options {
    size_t limit; /* Of rows; 0 for all. */
    size_t width; /* Text: the columns to fit in; 0 for any. */
    bool has_colour;
    const char *more; /* Text: what shows the rows past the limit. NULL for "--limit 0". */
};

/* On a terminal, its width and colour unless NO_COLOR is set. On anything else, neither. */
struct render_options render_options_for(FILE *out);

struct renderer {
    const char *name; /* As --format takes it. */
    void (*write)(FILE *out, const struct table *table, const struct render_options *options);
};

/* On failure lists the choices, and returns NULL. */
const struct renderer *renderer_named(const char *name, struct error *err);

void render_text(FILE *out, const struct table *table, const struct render_options *options);
void render_csv(FILE *out, const struct table *table, const struct render_options *options);
void render_json(FILE *out, const struct table *table, const struct render_options *options);

void render_report(FILE *out, const struct report *report, const struct render_options *options);

static inline size_t render_row_count(const struct table *table,
                                      const struct render_options *options) {
    size_t rows = table_row_count(table);
    return options->limit > 0 && options->limit < rows ? options->limit : rows;
}

#endif
