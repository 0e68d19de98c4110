/* Keeps an endless loop compiled when its code is discarded, before JDK 17.
 *
 * C2 gives up on entering a loop that has no way out, which then stays in C1's profiling code. Were
 * that discarded, the old tiering policy would ask only C2 again, and leave the loop interpreted.
 * It does turn to C1 for a method that C2 cannot compile at all, as later JDKs do for such a loop
 * (SimpleThresholdPolicy::compile). So the method is marked as one. */
#ifndef IJEN_AGENT_VM_ENDLESS_H
#define IJEN_AGENT_VM_ENDLESS_H

#include "unwind/walk.h"

/* From a thread of the JVM, before a class is redefined. It nearly always finds nothing to do. */
void endless_secure_loops(const struct walk_world *world);

/* After probes were taken out. C2 may have managed a loop only while there were calls in it, so
 * this waits up to 0.6 s for it to try again. */
void endless_await_loops(const struct walk_world *world);

#endif
