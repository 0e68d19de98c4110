/* Which JVM a recording is of. Every chunk repeats it. */
#ifndef IJEN_AGENT_SESSION_IDENTITY_H
#define IJEN_AGENT_SESSION_IDENTITY_H

#include "schema/event.h"

/* The payload of IDENTITY_EVENT. */
struct identity {
    const char *jvm_name;
    const char *jvm_version;
    const char *main_class;
    int64_t pid;
};

extern const struct event_type IDENTITY_EVENT;

void identity_read(struct identity *identity);
void identity_free(struct identity *identity);

#endif
