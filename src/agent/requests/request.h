/* Requests: what a probe says of them, and what a source asks. Probes in Java use the same through
 * java/ijen/hooks/Requests.java.
 *
 * A request is a number, its handle. 0 is none, and every function accepts that, and a handle whose
 * request or whose recording has ended, and then does nothing. So a probe may keep handles anywhere
 * and needs no cleaning up. The same request can have several handles: compare handle_serial.
 *
 * Any thread may call these, at any time: they enter the gate by themselves, and never call the
 * JVM. They are on when the plan has a source that begins requests (finish_requests in plan.c).
 * Those that are not marked as signal-safe may spin briefly. */
#ifndef IJEN_AGENT_REQUESTS_REQUEST_H
#define IJEN_AGENT_REQUESTS_REQUEST_H

#include "agent/requests/handle.h"
#include "agent/vm/thread_record.h"
#include "schema/events/request.h"

/* For sources. This gives a value for emission.context; recorder/emit.h says when that is needed.
 * It may be kept for as long as the event is, and the recorder turns it into what the file has. */

/* A thread's request. With a `virtual_id` other than 0 it is that thread's, mounted or not, and
 * `thread` does not matter. `thread` may be NULL. */
SIGNAL_SAFE uint64_t request_context_of(const struct thread_record *thread, int64_t virtual_id);

/* Until a request has begun that gives 0, and a source need not find its arguments. */
SIGNAL_SAFE bool requests_have_begun(void);

/* Adds to a sum of the calling thread's request. It is for a source whose events each stand for the
 * calls of many requests, and whose sum the recorder leaves alone (contexts.c). Inside the gate. */
SIGNAL_SAFE void request_charge(const struct thread_record *self, enum request_sum sum,
                                int64_t amount);

/* For probes. A `thread` is a Java thread's id, platform or virtual, or what this gives for the
 * calling thread, which need not be one of Java's. */
int64_t request_thread(void);

enum request_kind {
    REQUEST_HTTP, /* The name is a raw path or URL. Until a route is named, it is folded. */
    REQUEST_SPAN, /* The name is the endpoint. */
};

/* Begins a request and makes it the thread's. `method`, such as "GET", may be NULL.
 *
 * Gives 0 when the thread is within a running request already, through this or request_enter: so
 * wrappers, filters and forwards count once, and the outermost counts. A task that merely has the
 * context of the request that submitted it can begin another. */
uint64_t request_begin(int64_t thread, enum request_kind kind, const char *method,
                       const char *name);

/* Makes a request the thread's for a while, as when an asynchronous one goes on. It may have ended.
 * Gives 0, and does nothing, when the thread is within a running request already. */
uint64_t request_enter(int64_t thread, uint64_t request);

/* Undoes either of those two, given what it returned. The request goes on. */
void request_leave(int64_t thread, uint64_t request);

/* The thread's request, which may have ended; or 0. */
uint64_t request_current(int64_t thread);

/* From any thread; only the first call counts. It leaves no thread. `status` is 0 for none, and
 * from 500 on is a failure too. */
void request_end(int64_t thread, uint64_t request, int status, bool failed);

/* It will end as failed, whatever its status. */
void request_fail(uint64_t request);

/* Names the endpoint: the method and this, such as "/users/{id}". The first call wins, so a forward
 * to a view or an error page renames nothing. NULL settles on the folded path. */
void request_route(uint64_t request, const char *route);

/* Takes the trace id from a `traceparent` header, if that is well formed. */
void request_trace(uint64_t request, const char *traceparent);

/* Sets a label, or with a NULL value removes it. One for which there is no room is left out. */
void request_label(uint64_t request, const char *key, const char *value);

/* `time` is one of the times that probes add, and `count` goes to the sum after it. When the
 * request has ended, they go to its endpoint. */
void request_add(uint64_t request, enum request_sum time, int64_t ns, int64_t count);

/* The rest is for a source that keeps exact totals by endpoint, as `sql` does by statement. */

/* A value for emission.context that stands for the request's endpoint alone, the same for all its
 * requests. 0 while that is not settled: before the route or the end of an HTTP request. */
uint64_t request_endpoint(uint64_t request);

/* Until then the source can hold its sums in a note on the request. This is request_add, and also
 * gives `update` the note, NULL at first, with the request locked. When that returns false, the
 * note is settled and it is called once more. False when the request is not running, or that fails
 * too. Inside the gate. */
bool request_add_noted(uint64_t request, enum request_sum time, int64_t ns, int64_t count,
                       bool (*update)(void **note, void *argument), void *argument);

/* `settle` is given each note for good, with the request locked: when the request ends or is
 * described as running, and at a dump or the stop before any source's on_flush. The context has the
 * endpoint as things stand, and the request too unless that was not kept. One source can have this,
 * from its start. */
void request_settle_notes_with(void (*settle)(void *note, uint64_t context));

#endif
