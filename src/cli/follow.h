/* Stays with a recording until it ends, whichever way it does, and shows its progress. */
#ifndef IJEN_CLI_FOLLOW_H
#define IJEN_CLI_FOLLOW_H

#include "attach/link.h"
#include "cli/interrupts.h"

enum ending {
    ENDING_FINISHED, /* The agent finished the recording. */
    ENDING_DIED,     /* The JVM ended without a word. */
    ENDING_SILENT,   /* The JVM lives but does not answer: err says why. */
};

/* `state` is the answer to `start`. With ENDING_FINISHED it is replaced by the `recording`. */
enum ending follow_recording(struct link *link, const struct interrupts *interrupts,
                             int64_t duration_ns, struct message *state, struct error *err);

#endif
