/* The private folder in which each JVM of a launched command leaves its own recording. */
#ifndef IJEN_CLI_LAUNCH_PARTS_H
#define IJEN_CLI_LAUNCH_PARTS_H

#include "base/buffer.h"
#include "base/error.h"

#include <limits.h>

struct launch_parts {
    char folder[PATH_MAX]; /* Absolute. Empty until it is made. */
};

MUST_CHECK bool launch_parts_create(struct launch_parts *parts, struct error *err);

/* Appends the file name pattern for the agent. */
void launch_parts_name(const struct launch_parts *parts, struct buffer *pattern);

/* Ends the recordings of JVMs that outlive the command, and joins all the parts, oldest first,
 * into one nameless file. Returns its descriptor, or -1. */
MUST_CHECK int launch_parts_join(const struct launch_parts *parts, struct error *err);

/* Removes the folder and all in it. */
void launch_parts_remove(const struct launch_parts *parts);

#endif
