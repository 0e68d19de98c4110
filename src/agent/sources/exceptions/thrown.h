/* From sampled stacks and counters to events, on the recorder's thread. Nothing is lost on the way:
 * an exception whose own stack was not taken, or is not worth its place in the file, counts under
 * another stack of its class. */
#ifndef IJEN_AGENT_SOURCES_EXCEPTIONS_THROWN_H
#define IJEN_AGENT_SOURCES_EXCEPTIONS_THROWN_H

#include "agent/sources/source.h"

/* One exception, with its stack. */
struct exception_note {
    int64_t slot, stripe;
    int64_t is_drawn; /* As counters_has_drawn says. */
    int64_t skipped;  /* Its counter's reading. */
};

extern const struct event_type EXCEPTION_NOTE;

MUST_CHECK bool thrown_start(const struct source_run *run, struct error *err);
void thrown_release(void);
size_t thrown_memory_bytes(void);

/* As struct source describes. */
bool thrown_on_sample(struct sink *sink, const struct sample *sample);
void thrown_on_flush(struct sink *sink, enum flush_kind kind);

#endif
