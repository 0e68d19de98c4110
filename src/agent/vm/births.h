/* Tells when the JVM's threads begin and end, those that JVMTI never mentions included: the
 * compilers and the collector's workers come and go as the load changes. */
#ifndef IJEN_AGENT_VM_BIRTHS_H
#define IJEN_AGENT_VM_BIRTHS_H

#include "base/base.h"

struct births_watcher {
    /* Both are called on the thread concerned, which the JVM does not know at that point. */
    void (*on_birth)(void);
    void (*on_exit)(void);
};

/* NULL ends the watch; a call under way may still arrive. Where the JVM's import of pthread_create
 * cannot be redirected, only threads that call births_follow_self are reported. */
void births_watch(const struct births_watcher *watcher);

/* Asks for on_exit when the calling thread ends, though it was not born under the watch. */
void births_follow_self(void);

#endif
