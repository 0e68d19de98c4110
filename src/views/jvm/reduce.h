/* Makes one cell of many values, in each of the ways that enum reduction names. */
#ifndef IJEN_VIEWS_JVM_REDUCE_H
#define IJEN_VIEWS_JVM_REDUCE_H

#include "views/jvm/spec.h"

/* Start from {0}. Only MEDIAN, P99 and LIST_OF keep each value. */
struct reducer {
    int64_t count;
    struct cell value, first;
    int64_t first_ns, last_ns;
    ARRAY(struct cell) values;
};

/* `value` is not null. Equal texts are the same pointer, and outlive the reducer. */
void reducer_add(struct reducer *reducer, enum reduction reduction, struct cell value,
                 int64_t time_ns);

/* Null if it was given no value. Frees the reducer; a new text goes in the arena. */
struct cell reducer_finish(struct reducer *reducer, enum reduction reduction, struct arena *arena);

/* `sign` is one of + - / and |, as in struct measure. Integers stay exact while they fit. */
struct cell cell_combine(struct cell left, char sign, struct cell right);

#endif
