/* A JVM's /tmp, where its sockets and the agent's are.
 *
 * Anyone can put files there, so a socket counts only when the JVM itself is behind it. */
#ifndef IJEN_ATTACH_MEETING_H
#define IJEN_ATTACH_MEETING_H

#include "attach/jvm.h"

struct meeting {
    struct jvm jvm;
    int tmp_fd; /* Stays valid after the JVM, and its mount namespace, have gone. */
};

MUST_CHECK bool meeting_open(struct meeting *meeting, const struct jvm *jvm, struct error *err);

void meeting_close(struct meeting *meeting);

/* Connects, as the JVM's user, to the socket named `prefix` and the JVM's pid. -1 when it is
 * absent or stale, or with errno EAGAIN when it has too many callers waiting. */
MUST_CHECK int meeting_connect(const struct meeting *meeting, const char *prefix, int type);

/* Opens a file there as the JVM's user, creating it if need be. -1 on failure. */
MUST_CHECK int meeting_create(const struct meeting *meeting, const char *name);

#endif
