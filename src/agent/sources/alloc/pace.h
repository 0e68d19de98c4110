/* The interval between allocation samples. It is as fine as was asked for while the program
 * allocates little, and grows to keep the samples within a share of a core. They are fewer still
 * where stacks are so varied that the recorder would have to thin them out anyway. */
#ifndef IJEN_AGENT_SOURCES_ALLOC_PACE_H
#define IJEN_AGENT_SOURCES_ALLOC_PACE_H

#include "schema/plan.h"

void pace_start(const struct plan *plan);

/* Any thread. */
uint64_t pace_interval(void);
void pace_count_sample(uint64_t weight, int64_t cost_ns);

/* With emit_backlog. A recorder that is short of CPU, or waits for a disk, gets ever fewer samples,
 * so that they do not fill the lanes that every source shares. */
void pace_set_backlog(unsigned lanes);

/* The session thread, at each tick. */
void pace_tick(void);

/* The recorder's thread: for each sample, and at each flush. */
void pace_count_stack(uint64_t hash);
void pace_flush(void);

#endif
