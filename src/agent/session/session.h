/* The state machine: idle, recording, or holding a finished recording that nobody has fetched.
 *
 * Only the session thread (server.c) calls in here. A client is a channel; the session answers on
 * it as schema/control.h says, and never closes it. */
#ifndef IJEN_AGENT_SESSION_SESSION_H
#define IJEN_AGENT_SESSION_SESSION_H

#include "schema/control.h"

/* Takes the descriptors that it keeps out of the request. */
void session_serve(int client, struct message *request);

/* The channel is about to be closed. */
void session_forget(int client);

/* When session_tick is next due, on clock_now_ns. INT64_MAX when there is no recording. */
int64_t session_due_ns(void);

/* Does nothing before it is due, unless it is urgent. */
void session_tick(bool is_urgent);

/* The JVM is exiting: finishes the recording and its output. */
void session_finish(void);

#endif
