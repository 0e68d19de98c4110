/* Writes the kept requests and the endpoints' totals. The recorder's thread only, but for the first
 * function. */
#ifndef IJEN_AGENT_SOURCES_REQUEST_WRITING_H
#define IJEN_AGENT_SOURCES_REQUEST_WRITING_H

#include "agent/sources/source.h"

void writing_prepare(const struct source_run *run, double totals_bytes_per_second);

/* Gives those that are running an endpoint for their notes (requests/request.h). Any thread. */
void writing_settle_notes(void);

void writing_flush(struct sink *sink, enum flush_kind kind);

#endif
