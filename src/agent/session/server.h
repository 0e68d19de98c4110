/* The session thread: it waits for clients and for the recording's next tick, and feeds both to
 * the session. With nothing to record it sleeps in poll. It lives until the JVM exits.
 *
 * These calls are for any other thread. In a forked child they do nothing, or fail. */
#ifndef IJEN_AGENT_SESSION_SERVER_H
#define IJEN_AGENT_SESSION_SERVER_H

#include "base/error.h"

/* Starts the thread unless it runs already. Calls must not overlap. */
MUST_CHECK bool server_start(struct error *err);

/* Opens the socket for `ijen`, or opens it again if its file was removed. Returns 0 or an errno.
 * Calls must not overlap. */
MUST_CHECK int server_listen(void);

/* A new channel to the session, for a client inside the JVM. -1 on failure. */
MUST_CHECK int server_connect(struct error *err);

/* Has the session tick now, and waits for that, but never for long. It is for a thread whose next
 * step needs probes that a source will add when it is next asked. */
void server_await_tick(void);

/* Finishes the recording and removes the socket. The wait for that is bounded. */
void server_shut_down(void);

#endif
