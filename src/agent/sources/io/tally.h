/* Counts every call, and walks the stacks of a few.
 *
 * Calls that look alike share a cell: the same target and operation, about the same size and time,
 * and the same fingerprint of their stack. Each call adds to its cell's sums. The first few, and
 * then a random one now and again, take those sums to the recorder with their own stack. So a
 * target's totals are exact, and a rare call is not lost in a flood on the same descriptor.
 *
 * When very many different calls come at once, a call without a cell is taken one time in N, and
 * counts N times. */
#ifndef IJEN_AGENT_SOURCES_IO_TALLY_H
#define IJEN_AGENT_SOURCES_IO_TALLY_H

#include "agent/sources/io/call.h"
#include "agent/sources/source.h"

/* While no hook is inside the gate. */
MUST_CHECK bool tally_create(const struct source_run *run, struct error *err);
void tally_destroy(void);

/* Inside the gate. */
SIGNAL_SAFE void tally_add(const struct io_call *call, int64_t ops, int64_t bytes);

/* As in struct source. Both hand their sums to sums.h. */
bool tally_on_sample(struct sink *sink, const struct sample *sample);
void tally_on_flush(struct sink *sink, enum flush_kind kind);

size_t tally_memory_bytes(void);

#endif
