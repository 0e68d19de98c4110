/* The native half of java/ijen/hooks/Call.java, and the events of calls. */
#ifndef IJEN_AGENT_SOURCES_HTTP_CALLS_H
#define IJEN_AGENT_SOURCES_HTTP_CALLS_H

#include "agent/probes/probes.h"
#include "agent/sources/source.h"

/* It has no rows. */
extern const struct probe_set CALLS;

/* As in struct source. */
void calls_start(const struct source_run *run);
bool calls_on_sample(struct sink *sink, const struct sample *sample);
void calls_on_flush(struct sink *sink, enum flush_kind kind);
void calls_release(void);

#endif
