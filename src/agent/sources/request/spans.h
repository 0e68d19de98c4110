/* --span: the probes that make each call of a method a request. For the session thread. */
#ifndef IJEN_AGENT_SOURCES_REQUEST_SPANS_H
#define IJEN_AGENT_SOURCES_REQUEST_SPANS_H

#include "agent/sources/source.h"

MUST_CHECK bool spans_add(const struct source_run *run, struct error *err);

/* After the probes are removed: warns of the patterns that named no method. */
void spans_review(void);

#endif
