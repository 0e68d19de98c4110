/* On a machine with too few processors everything is slow: a thread that loses its processor keeps
 * its lock, and its statement goes on taking time. The wall profile tells such delay from the
 * code's own. Without its states, nothing counts as starved. */
#ifndef IJEN_VIEWS_FINDINGS_STARVATION_H
#define IJEN_VIEWS_FINDINGS_STARVATION_H

#include "views/findings/piles.h"

/* Whether threads waited for a processor for half as long as they had one. Takes the wall piles. */
bool starvation_is_general(const struct piles *wall);

/* The part of the time in JDBC at that place, 0 to 1, that was not lost to it. */
double starvation_spares_jdbc(const struct piles *wall, struct place place);

/* The time for which threads ran, slept or did I/O under a method. Start from {0}. */
struct own_times {
    struct map numbers; /* By method: an index, plus 1. */
    ARRAY(double) times_ns;
};

/* Name the methods, make one pass, and then ask. */
void own_times_want(struct own_times *times, uint32_t method);
MUST_CHECK bool own_times_load(struct inquiry *inquiry, struct own_times *times, struct error *err);
double own_times_of(const struct own_times *times, uint32_t method);
void own_times_free(struct own_times *times);

#endif
