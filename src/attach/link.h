/* A connection to the agent in one JVM. Every wait here is bounded. */
#ifndef IJEN_ATTACH_LINK_H
#define IJEN_ATTACH_LINK_H

#include "attach/meeting.h"
#include "schema/control.h"

struct link {
    struct meeting meeting;
    int channel; /* -1 when the JVM has no agent. */
    /* Hears what the agent has to say on the way to an answer. May be NULL. */
    void (*on_notice)(const char *text);
};

enum link_mode {
    LINK_LOAD,     /* Loads the agent if it is not there. */
    LINK_RESIDENT, /* Never loads it, but has one that lost its socket listen again. */
    LINK_LOOK,     /* Uses the agent's socket if there is one, and never signals the JVM. */
};

/* On failure there is nothing to close. */
MUST_CHECK bool link_open(struct link *link, const struct jvm *jvm, enum link_mode mode,
                          struct error *err);

void link_close(struct link *link);

/* Sends the request, whose descriptors stay the caller's, and waits for the answer. An answer of
 * `error` fails. */
MUST_CHECK bool link_ask(struct link *link, const struct message *request, struct message *answer,
                         struct error *err);

/* Call when the channel has input. Makes the agent's words safe to print. */
MUST_CHECK bool link_receive(struct link *link, struct message *message, struct error *err);

/* Removes the spool that a message names, provided that it is the file which the message carries:
 * root must not delete whatever a JVM tells it to. */
void link_remove_spool(const struct link *link, const struct message *message);

#endif
