/* What a class extends and implements, by name, and without linking or initialising anything. */
#ifndef IJEN_AGENT_PROBES_SUPERTYPES_H
#define IJEN_AGENT_PROBES_SUPERTYPES_H

#include "classfile/class_file.h"

#include <jvmti.h>

/* A class counts among its own supertypes. */
bool supertypes_include(JNIEnv *jni, jvmtiEnv *jvmti, jclass class, const char *name);

/* The same for a class that is being defined. It loads the direct supertypes, as the JVM is about
 * to do on this thread. */
bool supertypes_will_include(JNIEnv *jni, jvmtiEnv *jvmti, jobject loader,
                             const struct class_file *file, const char *name);

/* False when the class is known to have no method with code whose name matches. */
bool supertypes_may_declare(jvmtiEnv *jvmti, jclass class, const char *pattern);

/* The name with slashes, to be given back with Deallocate. NULL for an array or a primitive. */
char *class_name_of(jvmtiEnv *jvmti, jclass class);

#endif
