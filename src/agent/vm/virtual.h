/* Which virtual thread a carrier is running. Nothing is asked of JVMTI, which would slow every
 * switch: it is read from the heap. All give "none" before JDK 21 and until the world is open. */
#ifndef IJEN_AGENT_VM_VIRTUAL_H
#define IJEN_AGENT_VM_VIRTUAL_H

#include "unwind/walk.h"

#include <jvmti.h>

enum {
    VIRTUAL_FIRST_JDK = 21,
    VIRTUAL_NAME_BYTES = 56,
    VIRTUAL_MANY = -1, /* The id of a family of threads (schema/virtual_name.h). */
};

/* Nothing is kept for each virtual thread, as there may be millions: an event carries all this. */
struct virtual_thread {
    int64_t id;                    /* Thread.threadId(), or 0 for none. */
    char name[VIRTUAL_NAME_BYTES]; /* Often empty. */
};

/* The id of the one that is mounted on the calling thread, or 0. */
SIGNAL_SAFE int64_t virtual_current_id(void);

/* The same for a JavaThread, which may be 0, another thread's, or gone. */
SIGNAL_SAFE int64_t virtual_id_on(uintptr_t java_thread);

/* The same two with the name, for an emission. */
SIGNAL_SAFE void virtual_current(struct virtual_thread *out);
SIGNAL_SAFE void virtual_on(uintptr_t java_thread, struct virtual_thread *out);

/* For any thread object, mounted or not. A platform thread gives none. */
void virtual_of(JNIEnv *jni, jthread thread, struct virtual_thread *out);

/* For world_open: finds where this JDK keeps what these and the walker read. */
void virtual_open(JNIEnv *jni, struct walk_world *world);

#endif
