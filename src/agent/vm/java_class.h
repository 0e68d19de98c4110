/* Looks at the JDK's own classes without initialising them, which FindClass and GetFieldID do. A
 * class that is initialised early reads its system properties before the application sets them.
 *
 * For JDK 11 and later, on a thread of the JVM. No exception is left pending. */
#ifndef IJEN_AGENT_VM_JAVA_CLASS_H
#define IJEN_AGENT_VM_JAVA_CLASS_H

#include "base/base.h"

#include <jni.h>

/* A global reference, or NULL. The name has dots. The rest may be called once this has succeeded.
 */
jclass java_class_load(JNIEnv *jni, const char *name);

bool java_class_is_initialised(JNIEnv *jni, jclass type);

/* Where a field that the class itself declares lies in its objects, or 0. */
uint16_t java_class_field_offset(JNIEnv *jni, jclass type, const char *field);

/* Where the first element lies in an array of this class. */
uint16_t java_class_element_offset(JNIEnv *jni, jclass type);

/* The size of the class's objects, or 0. */
uint16_t java_class_object_bytes(JNIEnv *jni, jclass type);

#endif
