/* One sample of a virtual thread that is on no carrier. Its frames are read where they lie in the
 * heap: the thread is not suspended, and nothing is allocated. For any thread of the JVM. */
#ifndef IJEN_AGENT_SOURCES_VIRTUAL_UNMOUNTED_H
#define IJEN_AGENT_SOURCES_VIRTUAL_UNMOUNTED_H

#include "agent/recorder/emit.h"

/* What the scheduler knows of a thread. */
enum standing {
    STANDING_ELSEWHERE, /* On a carrier, whose samples are its own; or not alive. */
    STANDING_NEW,       /* It has not had its first turn. */
    STANDING_READY,
    STANDING_PARKED,
    STANDING_AT_MONITOR, /* These two from JDK 24. */
    STANDING_IN_WAIT,
};

/* From the session thread, once there are virtual threads. */
MUST_CHECK bool unmounted_open(JNIEnv *jni, const struct walk_world *world, struct error *err);

enum standing unmounted_standing(JNIEnv *jni, jobject thread);

/* Unless it gives STANDING_ELSEWHERE, the draft has been begun and holds the thread's stack. */
enum standing unmounted_sample(JNIEnv *jni, jobject thread, struct draft *draft);

#endif
