/* The pass over the events of one struct jvm_view. table.c makes the table of what it gathers. */
#ifndef IJEN_VIEWS_JVM_TALLY_H
#define IJEN_VIEWS_JVM_TALLY_H

#include "views/jvm/origins.h"
#include "views/jvm/reduce.h"

/* A measure's `field` or `when`, cut at its sign. */
struct expression {
    const char *const *terms; /* Ends with NULL. */
    char sign;
};

struct tally_measure {
    struct expression field, when;
    const char *const *types;
};

struct tally_row {
    uint32_t jvm;
    bool is_selected;
};

struct tally {
    const struct jvm_view *view;
    struct query *query;
    const char *const *types; /* Patterns, in full. */
    struct tally_measure measures[JVM_MAX_MEASURES];
    ARRAY(struct tally_row) rows;
    ARRAY(struct reducer) reducers; /* Row by row, one for each measure. */
    ARRAY(uint32_t) measured;       /* By JVM, a bit for each measure: some event had its field. */
    struct origins origins;
    uint64_t unselected; /* Events. */

    /* Private. */
    uint32_t jvm;                     /* Of the chunk being read. */
    ARRAY(uint32_t) measures_of_type; /* By index in the chunk; bits as above. */
    const struct jfr_type *first_type;
    struct names keys; /* Row i has the key i + 1. */
    struct buffer key;
    struct arena arena;
};

/* The caller sets `view` and `query`, zeroes the rest, finishes each reducer, and frees it. */
MUST_CHECK bool tally_run(struct tally *tally, struct error *err);
void tally_free(struct tally *tally);

#endif
