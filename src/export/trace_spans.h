/* Places events on their threads' lanes. Start from {file}.
 *
 * Viewers drop a slice that overlaps another on its lane without lying inside it, so such an event
 * goes to a further lane. To see that, events wait and are drawn in order of time. */
#ifndef IJEN_EXPORT_TRACE_SPANS_H
#define IJEN_EXPORT_TRACE_SPANS_H

#include "export/trace_file.h"

struct trace_spans {
    struct trace_file *file;
    uint64_t added;
    uint64_t crowded; /* Events that overlap others on every lane, and are drawn on the last. */

    /* Private. */
    ARRAY(struct span) waiting;
    size_t waiting_bytes;
    ARRAY(struct span_lane) lanes;
    struct map lane_by_id; /* The index in `lanes`, plus 1. */
};

/* Takes the object, which has at least "name". With no duration it is an instant. */
void trace_spans_add(struct trace_spans *spans, uint32_t thread, int64_t time_ns,
                     int64_t duration_ns, json_t *object);

/* Draws what still waits, and frees everything. */
void trace_spans_finish(struct trace_spans *spans);

#endif
