/* A private field of one of the JDK's classes. It is looked up when an object of the class is first
 * met, so that no class is initialised before its time. */
#ifndef IJEN_AGENT_SOURCES_VIRTUAL_JAVA_FIELD_H
#define IJEN_AGENT_SOURCES_VIRTUAL_JAVA_FIELD_H

#include "base/error.h"

#include <jvmti.h>

struct java_field {
    const char *class_name; /* With dots. */
    const char *name;
    const char *signature;
    jclass type;
    _Atomic(jfieldID) id;
};

/* Loads the classes, and fails unless each has its field. */
MUST_CHECK bool java_fields_load(JNIEnv *jni, struct java_field *fields, size_t count,
                                 struct error *err);

/* A local reference. NULL too when the object is NULL or of another class. */
jobject java_field_get(JNIEnv *jni, struct java_field *field, jobject object);

/* The same, and deletes the local reference to the object. */
jobject java_field_follow(JNIEnv *jni, struct java_field *field, jobject object);

/* NULL as long as the class is not initialised. */
jobject java_field_get_static(JNIEnv *jni, struct java_field *field);

#endif
