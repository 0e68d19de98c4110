#include "export/format.h"

#include "base/pattern.h"

#include <strings.h>

extern const struct export_format export_html, export_svg;
extern const struct export_format export_collapsed, export_tree, export_text, export_csv;
extern const struct export_format export_pprof, export_otlp, export_speedscope, export_trace;
extern const struct export_format export_jfr;

const struct export_format *const EXPORT_FORMATS[] = {
    &export_html,  &export_svg,  &export_collapsed, &export_pprof, &export_otlp, &export_speedscope,
    &export_trace, &export_tree, &export_text,      &export_csv,   &export_jfr,  NULL,
};

static const struct export_format *by_extension(const char *path) {
    const struct export_format *best = NULL;
    size_t best_size = 0;
    for (const struct export_format *const *format = EXPORT_FORMATS; *format; format++) {
        for (size_t i = 0; i < COUNT_OF((*format)->extensions) && (*format)->extensions[i]; i++) {
            const char *extension = (*format)->extensions[i];
            size_t size = strlen(extension);
            if (size > best_size && size <= strlen(path) &&
                strcasecmp(path + strlen(path) - size, extension) == 0) {
                best = *format;
                best_size = size;
            }
        }
    }
    return best;
}

const struct export_format *export_format_for(const char *name, const char *path,
                                              struct error *err) {
    struct suggestion suggestion = {.word = name};
    const struct export_format *found = !name && path ? by_extension(path) : NULL;
    for (const struct export_format *const *format = EXPORT_FORMATS; name && *format; format++) {
        found = strcmp((*format)->name, name) == 0 ? *format : found;
        suggestion_offer(&suggestion, (*format)->name);
    }
    if (found)
        return found;
    if (name)
        error_set(err, ERR_USAGE, "unknown format '%s'", name);
    else if (path)
        error_set(err, ERR_USAGE, "the name '%s' does not tell the format", path);
    else
        error_set(err, ERR_USAGE, "no output was named with -f");
    if (suggestion.best)
        error_append(err, " (did you mean '%s'?)", suggestion.best);
    error_append(err, "; give -o with one of:");
    for (const struct export_format *const *format = EXPORT_FORMATS; *format; format++)
        error_append(err, " %s", (*format)->name);
    return NULL;
}
