/* JNI by name, for calls that are rare. The first failure latches, and later calls do nothing: make
 * them all, then test once. No exception is left pending. For one thread of the JVM. */
#ifndef IJEN_AGENT_SOURCES_JVM_JAVA_CALLS_H
#define IJEN_AGENT_SOURCES_JVM_JAVA_CALLS_H

#include "base/buffer.h"
#include "base/error.h"

#include <jni.h>

struct java {
    JNIEnv *jni;
    bool failed;
    struct error why;
};

/* Local references last until java_end, which returns whether all went well. `err` may be NULL. */
void java_begin(struct java *java);
bool java_end(struct java *java, struct error *err);

/* Latches a pending exception, or a NULL `result`, as the failure of `what`. Returns `result`. */
void *java_check(struct java *java, void *result, const char *what);

jclass java_class(struct java *java, const char *name);
jstring java_string(struct java *java, const char *text);

/* `target` is a class for a static method or a constructor, "<init>". The result is void, a
 * boolean, a long or an object. */
jvalue java_call(struct java *java, jobject target, const char *name, const char *signature, ...);
jvalue java_call_static(struct java *java, jclass class, const char *name, const char *signature,
                        ...);

/* Of an object or a boolean. */
jvalue java_field(struct java *java, jobject target, const char *name, const char *signature);

/* These tell JDKs apart, and never fail. */
bool java_has_method(struct java *java, jobject target, const char *name, const char *signature);
bool java_has_field(struct java *java, jobject target, const char *name, const char *signature);

/* Appends the object's toString. */
void java_text(struct java *java, jobject object, struct buffer *text);

/* Replaces a global reference with one to `object`, which may be NULL. */
void java_keep(struct java *java, jobject *global, jobject object);

#endif
