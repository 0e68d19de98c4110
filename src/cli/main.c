/* Picks the command. */
#include "cli/command.h"

#include <stdio.h>

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        puts("ijen " IJEN_VERSION);
        return EXIT_OK;
    }
    struct error err;
    error_set(&err, ERR_USAGE, "no such command");
    return command_fail(&err);
}
