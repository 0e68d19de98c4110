/* What a thread that is not running waits for, judged by its system call and its stack. */
#ifndef IJEN_AGENT_SOURCES_WALL_WAITS_H
#define IJEN_AGENT_SOURCES_WALL_WAITS_H

#include "os/thread_wait.h"
#include "schema/event.h"
#include "unwind/walk.h"

/* `java_thread` may be 0. Where the Java method on top says all, as Thread.sleep does, this also
 * drops the native frames above it. */
SIGNAL_SAFE enum thread_state waits_judge(const struct walk_world *world, uintptr_t java_thread,
                                          enum wait_kind kind, struct stack *stack);

/* Whether a thread at this stack is on its way into or out of a sleep or a wait for work. */
SIGNAL_SAFE bool waits_is_place_of_wait(const struct walk_world *world, const struct stack *stack);

/* For a virtual thread that is parked, or in Object.wait. */
enum thread_state waits_judge_unmounted(const struct walk_world *world, const struct stack *stack);

#endif
