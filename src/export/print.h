/* The selected events with all their fields, in order of time within each chunk. */
#ifndef IJEN_EXPORT_PRINT_H
#define IJEN_EXPORT_PRINT_H

#include "query/query.h"

#include <stdio.h>

struct print_options {
    bool is_json; /* {"rows": [{"type": ..., "values": {...}}, ...]} */
    bool has_colour;
    size_t limit;  /* Of events; 0 for all. */
    size_t frames; /* Of each stack trace. */
};

/* With --profile, prints the event types that feed it. Stops at the first write error, which it
 * leaves in the stream. */
MUST_CHECK bool print_events(FILE *out, struct query *query, const struct print_options *options,
                             struct error *err);

#endif
