/* Where a reading command's result goes: standard output, or a file that appears only when whole.
 */
#ifndef IJEN_CLI_RESULT_FILE_H
#define IJEN_CLI_RESULT_FILE_H

#include "base/error.h"

#include <stdio.h>

enum { RESULT_FILE_SIGNALS = 3 };

struct result_file {
    FILE *stream;
    char *path;    /* NULL for standard output. */
    char *partial; /* Where it is written until it is whole; NULL for a pipe or a device. */
    bool guards[RESULT_FILE_SIGNALS];
};

/* A NULL path is standard output. Refuses to replace one of the inputs. Ctrl-C leaves nothing
 * behind. One at a time. */
MUST_CHECK bool result_file_open(struct result_file *file, const char *path,
                                 const char *const *inputs, size_t input_count, struct error *err);

/* Keeps the file if `is_whole` and every write succeeded, and returns whether both hold. Leaves
 * the error alone when `is_whole` is false. */
MUST_CHECK bool result_file_close(struct result_file *file, bool is_whole, struct error *err);

#endif
