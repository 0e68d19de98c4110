/* What a stack is busy with, by the well-known methods in it. Each rule takes the samples of its
 * own activity, which is how one fault gives one finding. */
#ifndef IJEN_VIEWS_FINDINGS_ACTIVITY_H
#define IJEN_VIEWS_FINDINGS_ACTIVITY_H

#include "model/model.h"

enum activity {
    ACTIVITY_OWN,     /* None of those below. */
    ACTIVITY_LOADING, /* Loading, linking or initialising classes. */
    ACTIVITY_JDBC,
    ACTIVITY_HTTP_CLIENT,
    ACTIVITY_THROWING,
    ACTIVITY_AWAITING,  /* The result of a task. */
    ACTIVITY_LISTENING, /* For a connection or a datagram, which threads do in turn. */
    ACTIVITY_SIGNALING, /* Waking a selector. */
    ACTIVITY_MAPPING,   /* A file, or a new thread's stack. */
    /* From here on: making something that could be made once. */
    ACTIVITY_REGEX,
    ACTIVITY_FORMAT,
    ACTIVITY_MAPPER,
    ACTIVITY_XML,
    ACTIVITY_CRYPTO,
    ACTIVITY_CLIENT,
    ACTIVITY_COUNT
};

static inline bool activity_is_setup(enum activity activity) {
    return activity >= ACTIVITY_REGEX;
}

/* Start from {0}; for one model. */
struct activity_finder {
    ARRAY(struct method_role) roles;
};

/* Loading and JDBC count anywhere in the stack. Of the others, the outermost that the application's
 * deepest frame leads to. */
enum activity activity_of(struct activity_finder *finder, const struct model *model,
                          struct stack stack);

void activity_finder_free(struct activity_finder *finder);

#endif
