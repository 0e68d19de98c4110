/* Chooses which of a stream of intervals to keep, so that about `per_second` are, without bias.
 *
 * Under that rate all are kept. Beyond it an interval is kept one time in N and then counts N
 * times. N is the smaller the longer it is, but has a limit, so that both the sum of their lengths
 * and their number come out well. Any thread; it never waits. */
#ifndef IJEN_AGENT_SOURCES_LOCK_THROTTLE_H
#define IJEN_AGENT_SOURCES_LOCK_THROTTLE_H

#include "base/base.h"

#include <stdatomic.h>

struct throttle {
    uint32_t per_second; /* The owner sets this, and leaves the rest 0. */
    _Atomic uint32_t max_factor;
    _Atomic int64_t price_ns; /* An interval this long is always kept. */
    _Atomic int64_t window_start_ns;
    /* In this window. The last two are estimates of all that was offered. */
    _Alignas(64) _Atomic uint64_t kept;
    _Atomic uint64_t count;
    _Atomic uint64_t total_ns;
};

/* How many times the interval is to count; 0 leaves it out. *turn is the calling thread's own, and
 * 0 at first: it spaces the thread's draws evenly, which makes totals far steadier. */
uint32_t throttle_draw(struct throttle *throttle, float *turn, int64_t length_ns, int64_t now_ns);

#endif
