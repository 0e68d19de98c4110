/* A stretch of one thread's time on its way into the file, and the purse that pays for it. The
 * recorder's thread only. */
#ifndef IJEN_AGENT_SOURCES_WALL_STRETCH_H
#define IJEN_AGENT_SOURCES_WALL_STRETCH_H

#include "agent/recorder/sink.h"

/* {0} is empty. */
struct stretch {
    struct emission event;    /* Its thread, state and context. */
    struct kept_stack *stack; /* A reference of its own. */
    int64_t from_ns, to_ns;
    int64_t wall_ns; /* Less than all that time when it was merged from several. */
    int64_t samples;
};

/* The deeper it is in debt, the longer a stretch must be to be written, twice as long for each half
 * second's income. So spending settles at the income, whatever is on offer. */
struct purse {
    double bytes_per_ns; /* 0 is no limit. */
    double debt_bytes;
    int64_t interval_ns;
};

struct purse purse_of(double bytes_per_second, int64_t interval_ns);

/* Returns the bytes that it has no room to save. */
double purse_earn(struct purse *purse, int64_t elapsed_ns, double gift_bytes);

/* Whether `worth_ns` pays for an event with this stack. */
bool purse_allows(const struct purse *purse, struct sink *sink, const struct kept_stack *stack,
                  int64_t worth_ns);

/* These leave `stretch` empty. The purse may be NULL. */
void stretch_write(struct stretch *stretch, struct sink *sink, struct purse *purse);
void stretch_merge(struct stretch *into, struct stretch *stretch, uint64_t *random);
void stretch_clear(struct stretch *stretch);

#endif
