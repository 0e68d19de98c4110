/* Draws a random subset of the JVM's virtual threads, at a cost that does not grow with their
 * number, and without running any of the application's code or changing anything.
 *
 * The JDK keeps them in hash tables for its thread dumps (jdk.internal.vm.ThreadContainers): one
 * for each executor and structured scope, and one for the rest. One bucket in N is looked at, and
 * what is in it counts N times. No list is kept, so brief threads are found as surely as old ones.
 *
 * census_take is for any thread of the JVM, and the rest for the session thread. */
#ifndef IJEN_AGENT_SOURCES_VIRTUAL_CENSUS_H
#define IJEN_AGENT_SOURCES_VIRTUAL_CENSUS_H

#include "unwind/walk.h"

#include <jvmti.h>

/* False until the first virtual thread is made. It takes a microsecond. */
bool census_is_needed(JNIEnv *jni);

/* Once it is needed. Fails on a JDK that keeps its threads in another way. */
MUST_CHECK bool census_open(JNIEnv *jni, const struct heap_layout *heap, struct error *err);

/* False under -Djdk.trackAllThreads=false: only the threads of executors and scopes are found. */
bool census_is_complete(void);

/* `thread` is a VirtualThread that stands for `weight` of them. */
typedef void census_visitor(JNIEnv *jni, jobject thread, uint64_t weight);

enum { CENSUS_ALL = 0 };

/* Visits about `wanted` threads, or all if there are no more. Returns about how many there are. */
uint64_t census_take(JNIEnv *jni, uint32_t wanted, census_visitor *visit);

#endif
