/* What the application tells the profiler itself, through ijen.jar (bridges.c) or the C API
 * (exported.c). The source `api` joins whatever recording is running once either is in use. */
#ifndef IJEN_AGENT_API_API_H
#define IJEN_AGENT_API_API_H

#include "schema/plan.h"

/* These three are the session thread's. */

/* Whether the source should be on, though the plan does not name it. */
bool api_is_called_for(const struct plan *plan);

/* A recording has begun, and is about to end. */
void api_open(void);
void api_close(void);

/* The rest is for any thread, at any time. */

void api_note_use(void);
bool api_is_open(void);

/* Whether the source is running. When it has yet to join the recording, this waits for that, so
 * that the first span is not lost. */
bool api_is_ready(void);

/* A span's token is the request that it began, or this flag and the request that it is a step of.
 * Span.java knows the flag. */
#define API_STEP (UINT64_C(1) << 62)

/* The calling thread, as requests know it: a Java thread's is its id. */
int64_t api_thread(void);

uint64_t api_span_begin(const char *name);

/* `opener` is the thread that began it, or 0 if that is this one. */
void api_request_end(uint64_t token, int64_t opener, bool failed);
void api_step_end(uint64_t token, const char *name, int64_t start_ns, bool failed,
                  bool is_from_java);

void api_label(const char *key, const char *value);

#endif
