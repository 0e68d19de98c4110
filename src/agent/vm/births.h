/* Tells when threads begin and end, by redirecting each library's import of pthread_create. JVMTI
 * never mentions the compilers, the collector's workers or a native library's threads. */
#ifndef IJEN_AGENT_VM_BIRTHS_H
#define IJEN_AGENT_VM_BIRTHS_H

#include "base/base.h"

struct births_watcher {
    /* Both are called on the thread concerned, which the JVM does not know at that point. */
    void (*on_birth)(void);
    void (*on_exit)(void);
};

/* NULL ends the watch; a call under way may still arrive.  */
void births_watch(const struct births_watcher *watcher);

/* Asks for on_exit when the calling thread ends, though it was not born under the watch. */
void births_follow_self(void);

#endif
