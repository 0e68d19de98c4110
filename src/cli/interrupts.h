/* The signals that ask `ijen` to end, as input to read when it suits: a recording that has begun
 * is always written out. */
#ifndef IJEN_CLI_INTERRUPTS_H
#define IJEN_CLI_INTERRUPTS_H

#include "base/error.h"

#include <signal.h>

struct interrupts {
    int fd;               /* Has input while one is pending. Open until the process ends. */
    sigset_t mask_before; /* For a child to start with. */
};

struct interrupt {
    int number;
    bool is_from_terminal; /* Then our whole process group got it. */
};

/* From now on SIGINT, SIGTERM and SIGHUP wait in `fd`, as do the signals of `more`, a list that
 * ends in 0 and may be NULL. A closed pipe or a file size limit becomes a failed write. */
MUST_CHECK bool interrupts_catch(struct interrupts *interrupts, const int *more, struct error *err);

/* False when none is pending. */
MUST_CHECK bool interrupts_take(const struct interrupts *interrupts, struct interrupt *interrupt);

#endif
