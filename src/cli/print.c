/* `ijen print`: raw events. */
#include "export/print.h"
#include "cli/reading.h"
#include "cli/reading_options.h"

#include <unistd.h>

enum { FRAMES_IN_TEXT = 8 };

static bool read_options(const char *format, const char *limit, const char *depth,
                         struct print_options *options, struct error *err) {
    options->is_json = strcmp(format, "json") == 0;
    options->has_colour = render_options_for(stdout).has_colour;
    options->frames = options->is_json ? 0 : FRAMES_IN_TEXT;
    if (!options->is_json && strcmp(format, "text") != 0)
        return error_set(err, ERR_USAGE,
                         "unknown --format '%s'; choose text or json, or use `ijen sql` for CSV",
                         format);
    if (!reading_option_count("--limit", limit, &options->limit, err) ||
        !reading_option_count("--stack-depth", depth, &options->frames, err))
        return false;
    options->frames = options->frames > 0 ? options->frames : SIZE_MAX;
    return true;
}

static bool print(const struct reading_line *line, const struct print_options *options,
                  struct error *err) {
    struct reading reading;
    bool ok = reading_open(&reading, line->words, line->word_count, &line->selection, err);
    if (isatty(STDOUT_FILENO)) /* Progress would be written over the events. */
        reading.recording.progress.update = NULL;
    ok = ok && print_events(stdout, &reading.query, options, err) && reading_flush_output(err);
    reading_close(&reading, ok);
    return ok;
}

static int run(int argc, char **argv) {
    const char *format = "text";
    const char *limit = NULL;
    const char *depth = NULL;
    const struct reading_option own[] = {
        {"format", 0, "NAME", "text or json", &format},
        {"limit", 0, "EVENTS", "at most so many", &limit},
        {"stack-depth", 0, "FRAMES", "of each stack; 0 for all. 8 in text, all in JSON", &depth},
        {0},
    };
    struct reading_line line = {&command_print, own};
    struct print_options options = {0};
    struct error err;
    int status;
    if (!reading_line_parse(&line, argc, argv, &status))
        return status;
    if (line.word_count == 0)
        return reading_line_refuse(&line, "name a recording");
    return read_options(format, limit, depth, &options, &err) && print(&line, &options, &err)
               ? EXIT_OK
               : command_fail(&err);
}

const struct command command_print = {"print", "FILE... [--event TYPE,...] [options]",
                                      "Print a recording's events, with every field", run};
