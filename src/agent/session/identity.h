/* The event that says which JVM a recording is of. Each chunk starts with it. */
#ifndef IJEN_AGENT_SESSION_IDENTITY_H
#define IJEN_AGENT_SESSION_IDENTITY_H

#include "schema/plan.h"

struct identity {
    const char *jvm_name;
    const char *jvm_version;
    const char *options;
    const char *flags;
    const char *command;
    int64_t start_ms;
    int64_t pid;
};

extern const struct event_type IDENTITY_EVENT;

/* From a thread of the JVM. The options and the program's arguments are the `jvm` source's to
 * tell: without it the command is only the main class or jar. */
void identity_read(struct identity *identity, const struct plan *plan);
void identity_free(struct identity *identity);

#endif
