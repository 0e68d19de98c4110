/* What changed between two recordings, for people and for scripts. */
#ifndef IJEN_VIEWS_DIFF_H
#define IJEN_VIEWS_DIFF_H

#include "model/table.h"
#include "query/comparison.h"

/* A row for each method of either side: the changes that exceed the noise first, then by size.
 * `table` starts as {0} and borrows text from the comparison. Returns how many exceed it. */
size_t diff_build_table(const struct comparison *comparison, struct table *table);

/* One side's total: "12.3 s in 1,230 samples". */
const char *diff_describe_side(const struct comparison *comparison, enum side side,
                               struct arena *arena);

/* Adds what the reader must know of the scale, and of what was left out. */
void diff_add_notes(const struct comparison *comparison, struct names *notes);

/* Adds a sentence for each method whose own or total cost grew by more than the noise and by more
 * than `limit`, where 1 is the whole profile. Those whose own cost grew come first. */
void diff_add_regressions(const struct comparison *comparison, double limit,
                          struct names *regressions);

#endif
