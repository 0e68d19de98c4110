#include "cli/command.h"

#include <stdio.h>

int command_fail(const struct error *err) {
    fprintf(stderr, "ijen: %s\n", err->message);
    return err->kind == ERR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}
