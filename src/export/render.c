#include "export/render.h"

#include "export/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

static const struct renderer RENDERERS[] = {
    {"text", render_text},
    {"csv", render_csv},
    {"json", render_json},
};

const struct renderer *renderer_named(const char *name, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(RENDERERS); i++) {
        if (strcmp(RENDERERS[i].name, name) == 0)
            return &RENDERERS[i];
    }
    error_set(err, ERR_USAGE, "unknown --format '%s'; choose text, csv or json", name);
    return NULL;
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

struct render_options render_options_for(FILE *out) {
    struct render_options options = {0};
    struct winsize size;
    if (!isatty(fileno(out)))
        return options;
    const char *term = getenv("TERM");
    const char *columns = getenv("COLUMNS");
    options.has_colour = !is_set("NO_COLOR") && !(term && strcmp(term, "dumb") == 0);
    if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
        options.width = size.ws_col;
    if (options.width == 0)
        options.width = columns ? strtoul(columns, NULL, 10) : 80;
    return options;
}

void render_report(FILE *out, const struct report *report, const struct render_options *options) {
    struct terminal terminal = terminal_open(out, options->has_colour);
    struct arena arena = {0};
    for (size_t i = 0; i < report->heading.count; i++)
        terminal_paragraph(&terminal, report->heading.items[i], STYLE_PLAIN, 0, options->width);
    for (size_t i = 0; i < report->warnings.count; i++)
        terminal_paragraph(&terminal,
                           arena_printf(&arena, "Warning: %s", report->warnings.items[i]),
                           STYLE_WARNING, 0, options->width);
    terminal_close(&terminal);
    for (size_t i = 0; i < report->sections.count; i++) {
        const struct report_section *section = &report->sections.items[i];
        struct render_options own = *options;
        own.limit = options->limit ? options->limit : section->rows;
        own.more = arena_printf(&arena, "`ijen %s`", section->command);
        if (i > 0 || report->heading.count + report->warnings.count > 0)
            fputc('\n', out);
        render_text(out, &section->table, &own);
    }
    arena_free(&arena);
}
