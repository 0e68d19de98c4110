/* How much of a traced call's time is its own, and not that of the traced calls inside it.
 * Start from {0}, add every call, finish, then ask. */
#ifndef IJEN_QUERY_NESTING_H
#define IJEN_QUERY_NESTING_H

#include "model/sample.h"
#include "model/stacks.h"

struct nested_time {
    double recorded; /* Of the calls with this stack. */
    double inside;   /* Of the nearest traced calls above them. */
};

struct nesting {
    struct stack_table stacks;
    ARRAY(struct nested_time) times; /* By node. */
    ARRAY(struct frame) frames;
};

void nesting_add(struct nesting *nesting, const struct sample *call);
void nesting_finish(struct nesting *nesting);

/* From 0 to 1, on average over the calls with this thread and stack. */
double nesting_own_share(struct nesting *nesting, const struct sample *call);

void nesting_free(struct nesting *nesting);

#endif
