/* Keeps up the thread in which the JDK's recorder makes its periodic events and rotates its files.
 * An OutOfMemoryError ends that thread, for every recording, and the JDK never replaces it. Only
 * for flight.c. */
#ifndef IJEN_AGENT_SOURCES_JVM_PERIODIC_H
#define IJEN_AGENT_SOURCES_JVM_PERIODIC_H

#include "agent/sources/jvm/java_calls.h"

/* Once the recorder is set up. A thread that is not found is never missed. */
void periodic_find_thread(struct java *java);

bool periodic_thread_has_died(struct java *java);

/* `recorder` is the PlatformRecorder. It does nothing while the heap is still full. */
void periodic_replace_thread(struct java *java, jobject recorder);

#endif
