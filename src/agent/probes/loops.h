/* Finds the loops that a retransformation would strand.
 *
 * A frame that is running when its class is retransformed stays on the old code, which HotSpot
 * never compiles again. For a worker's loop that hands its work to other methods this costs
 * nothing. A loop that does the work itself, or in tiny methods, runs ten times slower for as long
 * as it lives. So the busy threads are watched for a moment first. */
#ifndef IJEN_AGENT_PROBES_LOOPS_H
#define IJEN_AGENT_PROBES_LOOPS_H

#include "base/base.h"

#include <jvmti.h>

enum { LOOPS_MAX = 64 };

/* For the session thread. Gives each method in which such a loop runs, and returns their number.
 * It takes a few milliseconds when no thread is in one, and a tenth of a second otherwise. The
 * methods' classes are kept alive by local references in the caller's frame. */
size_t loops_find(JNIEnv *jni, jvmtiEnv *jvmti, jmethodID methods[LOOPS_MAX]);

#endif
