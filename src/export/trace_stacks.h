/* Draws a timer's samples as a flame chart for each thread: a frame that consecutive samples share
 * is one slice. */
#ifndef IJEN_EXPORT_TRACE_STACKS_H
#define IJEN_EXPORT_TRACE_STACKS_H

#include "export/trace_file.h"
#include "query/query.h"

/* `profile` is cpu or wall, and may be absent from the recording. */
MUST_CHECK bool trace_stacks_draw(struct trace_file *file, struct query *query, const char *profile,
                                  struct error *err);

#endif
