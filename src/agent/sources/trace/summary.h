/* Turns the tree into events: what each path and each method has gained since the last time. */
#ifndef IJEN_AGENT_SOURCES_TRACE_SUMMARY_H
#define IJEN_AGENT_SOURCES_TRACE_SUMMARY_H

#include "agent/recorder/recorder.h"

/* For the session thread. */
MUST_CHECK bool summary_prepare(const struct trace_plan *plan, struct error *err);
void summary_clear(void);

/* A worker's step: samples which merged nodes the threads are in. */
int64_t summary_watch(void);

/* From now on the probes are going, so that a call that seems open may have returned unseen. */
void summary_note_end(void);

/* For the recorder's thread. The more there is to write, the more regular flushes it passes over.
 */
void summary_write(struct sink *sink, enum flush_kind kind);

size_t summary_memory_bytes(void);

#endif
