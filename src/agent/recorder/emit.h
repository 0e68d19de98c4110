/* How a source hands an event to the recorder, from any thread. Nothing here waits, allocates,
 * calls the JVM or changes errno. An event for which there is no room is dropped and counted, so a
 * source keeps its own rate to some thousands a second, raising the weight of what it keeps.
 *
 * An event whose `context` is 0 gets the request that its thread is in at that moment. A source
 * that reports later than that, or sums events itself, asks requests/request.h when they happen.
 *
 * These events have lanes of their own: no storm of them can crowd out the CPU samples. */
#ifndef IJEN_AGENT_RECORDER_EMIT_H
#define IJEN_AGENT_RECORDER_EMIT_H

#include "agent/recorder/lanes.h"
#include "schema/plan.h"

#include <ucontext.h>

/* An event of the calling thread: these fill in both threads, and enter the gate by
 * themselves. False when it was not recorded, which holds for all the profiler's own threads. */

/* With the Java frames only. For a JVMTI callback or a JNI method. */
bool emit_from_java(const struct emission *event);

/* With the native frames above them too. For a hook in a library. */
bool emit_from_native(const struct emission *event);

SIGNAL_SAFE bool emit_from_signal(const struct emission *event, const ucontext_t *context);
SIGNAL_SAFE bool emit_without_stack(const struct emission *event);

/* Any other event: of another thread or of none, or with a stack that the source makes itself. The
 * caller is inside the gate, or is a thread that the source's stop ends, or the session thread. */
struct draft {
    struct stack stack; /* Empty at first. */
    struct lane *lane;
    struct sample *sample;
    int64_t began_ns;
};

/* After true, one of the next two must follow soon. */
SIGNAL_SAFE MUST_CHECK bool draft_begin(struct draft *draft);
SIGNAL_SAFE void draft_commit(struct draft *draft, const struct emission *event);
SIGNAL_SAFE void draft_abandon(struct draft *draft);

/* A draft with no stack. */
SIGNAL_SAFE bool emit_as_given(const struct emission *event);

/* See lanes_backlog. A source that samples doubles its interval so many times, to leave room for
 * the events that nothing else stands for. Inside the gate. */
SIGNAL_SAFE unsigned emit_backlog(void);

/* Drops the stubs and native frames from the top of a stack. */
SIGNAL_SAFE void emit_keep_java_frames(struct stack *stack);

/* For the session thread, while the gate is closed. `world` may be NULL. */
void emit_prepare(struct lanes *lanes, const struct walk_world *world, const struct plan *plan);

#endif
