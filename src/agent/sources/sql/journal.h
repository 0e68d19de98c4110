/* From sums to events, within the source's share of the file. Nothing is thinned out: when the
 * share runs short, calls are summed by endpoint and not by request, and over longer periods.
 *
 * The recorder's thread only, but for opening and closing. */
#ifndef IJEN_AGENT_SOURCES_SQL_JOURNAL_H
#define IJEN_AGENT_SOURCES_SQL_JOURNAL_H

#include "agent/sources/source.h"

void journal_open(const struct source_run *run);
void journal_close(void);
size_t journal_memory_bytes(void);

void journal_flush(struct sink *sink, enum flush_kind kind);

#endif
