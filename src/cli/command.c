#include "cli/command.h"

#include "base/pattern.h"

#include <stdio.h>

int command_fail(const struct error *err) {
    fprintf(stderr, "ijen: %s\n", err->message);
    return err->kind == ERR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}

void command_print_usage(const struct command *command) {
    printf("Usage: ijen %s %s\n\n%s.\n", command->name, command->arguments, command->summary);
}

bool command_refuse_option(int result, char *const *argv, const struct option *known,
                           struct error *err) {
    const char *typed = argv[optind - 1];
    if (result == ':')
        return error_set(err, ERR_USAGE, "option %s needs a value", typed);

    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed, "="), typed);
    struct suggestion suggestion = {.word = name + strspn(name, "-")};
    for (const struct option *option = known; option->name; option++) {
        if (optopt != 0 && optopt == option->val)
            return error_set(err, ERR_USAGE, "option --%s takes no value", option->name);
        suggestion_offer(&suggestion, option->name);
    }
    /* Inside a run of letters optind has not moved on, so `typed` may be an earlier word. */
    if (optopt != 0)
        error_set(err, ERR_USAGE, "unknown option -%c", optopt);
    else
        error_set(err, ERR_USAGE, "unknown option %s", name);
    if (optopt == 0 && suggestion.best)
        return error_append(err, "; did you mean --%s?", suggestion.best);
    return error_append(err, "; `ijen help %s` lists the options", argv[0]);
}
