/* Sums the calls on the application's threads, exactly, and in bounded memory.
 *
 * A request's calls wait in a note on it, since its endpoint, and whether the file gets it, are
 * known only at its end. They then go into tables that the recorder takes at each flush. When those
 * are crowded, a sum gives up its request, then its stack, and last of all its text. */
#ifndef IJEN_AGENT_SOURCES_SQL_CALLS_H
#define IJEN_AGENT_SOURCES_SQL_CALLS_H

#include "agent/sources/sql/sums.h"

/* For the session thread, while the gate is closed. */
void calls_open(void);
void calls_close(void);
size_t calls_bytes(void);

/* Inside the gate. The context is the handle of the call's request, or 0. */
void calls_add(struct sql_sum *call);

/* For the recorder's thread. A sum that `take` refuses is offered again the next time. Its context
 * has an id only if the file gets that request. */
void calls_harvest(bool (*take)(void *context, const struct sql_sum *sum), void *context);

/* Calls that were left out for want of memory. */
int64_t calls_lost(void);

#endif
