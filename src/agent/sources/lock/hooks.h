/* How the waits for each kind of lock, and their releases, are seen. All that is installed stays,
 * and is inert unless waits_are_recorded. For the session thread. */
#ifndef IJEN_AGENT_SOURCES_LOCK_HOOKS_H
#define IJEN_AGENT_SOURCES_LOCK_HOOKS_H

#include "agent/sources/lock/lock_class.h"
#include "agent/sources/lock/waits.h"
#include "hotspot/monitor.h"

/* Monitors: JVMTI tells of waits, and the JVM's own wake-up call tells of releases. */
MUST_CHECK bool monitors_begin(const struct source_run *run, struct error *err);
void monitors_stop(void);

/* These two hold from a successful monitors_begin on. The wait's class is left out. */
const struct monitor_layout *monitors_layout(void);
struct wait monitors_describe(uintptr_t java_thread);

/* java.util.concurrent: the native methods Unsafe.park and Unsafe.unpark are bound anew. */
MUST_CHECK bool parks_begin(struct error *err);

/* Any thread. If `thread` parks on a lock, describes a wait from now on and returns that lock. */
jobject parks_describe(JNIEnv *jni, jthread thread, struct wait *wait,
                       const struct lock_class **class);
uintptr_t parks_queue_head(JNIEnv *jni, jobject lock, const struct lock_class *class);

/* Mutexes and read-write locks of the C library, in the libraries that are not the JDK's. */
void mutexes_begin(void);

/* The id of the thread that has the lock of a native wait to itself, or 0. */
int mutexes_owner(const struct wait *wait);

#endif
