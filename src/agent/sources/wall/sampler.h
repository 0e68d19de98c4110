/* The thread that decides when each thread is looked at (look.h), within a budget of CPU time.
 *
 * Each interval it goes round the roster. Threads that move are looked at every time; when there
 * are too many, a round takes several intervals, and each look stands for that much more. Threads
 * that stay where they are get only a glance, and a real look the more rarely the longer they have
 * stayed. New threads are looked at early and often, as they may not live to see a round. */
#ifndef IJEN_AGENT_SOURCES_WALL_SAMPLER_H
#define IJEN_AGENT_SOURCES_WALL_SAMPLER_H

#include "agent/sources/source.h"
#include "agent/sources/wall/roster.h"

/* These follow the source's own start, begin, stop and release. */
MUST_CHECK bool sampler_start(struct roster *roster, const struct source_run *run,
                              struct error *err);
MUST_CHECK bool sampler_begin(struct error *err);
void sampler_stop(void);
void sampler_release(void);

/* The member has just become live. One call at a time, from any thread. */
void sampler_adopt(uint32_t index);

/* The member is wanted after all. Any thread. */
void sampler_look_again(uint32_t index);

size_t sampler_memory_bytes(void);

#endif
