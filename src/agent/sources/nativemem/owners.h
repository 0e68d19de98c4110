/* Which stack each followed block came from, and the lists of what is unfreed. The recorder's
 * thread only, but for creating and destroying.
 *
 * Memory is bounded: when there are too many blocks, those of the stacks with the most are halved
 * in number, and the rest count twice. The file is bounded: a long list is written less often, and
 * its smallest rows are thinned out in the same way. */
#ifndef IJEN_AGENT_SOURCES_NATIVEMEM_OWNERS_H
#define IJEN_AGENT_SOURCES_NATIVEMEM_OWNERS_H

#include "agent/sources/source.h"

MUST_CHECK bool owners_create(const struct source_run *run, struct error *err);
void owners_destroy(void);

/* As in struct source. */
bool owners_on_sample(struct sink *sink, const struct sample *sample);
void owners_on_flush(struct sink *sink, enum flush_kind kind);

/* Any thread. */
size_t owners_memory_bytes(void);

#endif
