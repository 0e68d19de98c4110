/* Turns sightings into wall samples, so that all of each thread's time is written exactly once.
 *
 * A thread stays at a stack until it is seen elsewhere, and a stay is one event for each flush.
 * When that is more than the file's share, long stays are written less often, and the short stays
 * that a thread made in one state become one, with the stack of one of them, drawn by length. So
 * totals by thread and state stay exact, and those by stack unbiased.
 *
 * The recorder's thread only, but for ledger_start, ledger_release and ledger_memory_bytes. */
#ifndef IJEN_AGENT_SOURCES_WALL_LEDGER_H
#define IJEN_AGENT_SOURCES_WALL_LEDGER_H

#include "agent/sources/source.h"
#include "agent/sources/wall/roster.h"

MUST_CHECK bool ledger_start(struct roster *roster, const struct source_run *run,
                             struct error *err);
void ledger_release(void);

/* As a source's on_sample and on_flush. */
bool ledger_take(struct sink *sink, const struct sample *sample);
void ledger_flush(struct sink *sink, enum flush_kind kind);

size_t ledger_memory_bytes(void);

#endif
