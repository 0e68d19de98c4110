#include "agent/sources/jvm/java_calls.h"

#include "agent/vm/vm.h"

#include <stdarg.h>

enum { LOCAL_REFERENCES = 128, MAX_REASON_BYTES = 200 };

void java_begin(struct java *java) {
    java->jni = vm_jni();
    java->failed = !java->jni || (*java->jni)->PushLocalFrame(java->jni, LOCAL_REFERENCES) != 0;
    if (!java->failed)
        return;
    if (java->jni)
        (*java->jni)->ExceptionClear(java->jni);
    java->jni = NULL;
    error_set(&java->why, ERR_SYSTEM, "the JVM takes no more calls");
}

bool java_end(struct java *java, struct error *err) {
    if (java->jni)
        (*java->jni)->PopLocalFrame(java->jni, NULL);
    if (java->failed && err)
        *err = java->why;
    return !java->failed;
}

void *java_check(struct java *java, void *result, const char *what) {
    JNIEnv *jni = java->jni;
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    if (!thrown && result)
        return result;
    (*jni)->ExceptionClear(jni);
    struct buffer reason = {0};
    /* Describing a failure can fail too, and is not then described. */
    if (thrown && strcmp(what, "toString") != 0)
        java_text(java, thrown, &reason);
    java->failed = true;
    error_set(&java->why, ERR_UNSUPPORTED, "%s gave %.*s", what, MAX_REASON_BYTES,
              reason.size ? buffer_text(&reason) : "nothing");
    buffer_free(&reason);
    return NULL;
}

jclass java_class(struct java *java, const char *name) {
    return java->failed ? NULL : java_check(java, (*java->jni)->FindClass(java->jni, name), name);
}

jstring java_string(struct java *java, const char *text) {
    return java->failed ? NULL
                        : java_check(java, (*java->jni)->NewStringUTF(java->jni, text), "a string");
}

static jvalue call(struct java *java, jobject target, bool is_static, const char *name,
                   const char *signature, va_list args) {
    JNIEnv *jni = java->jni;
    jvalue result = {0};
    if (java->failed || !java_check(java, target, name))
        return result;
    bool constructs = name[0] == '<';
    jclass class = is_static || constructs ? target : (*jni)->GetObjectClass(jni, target);
    jmethodID method = is_static ? (*jni)->GetStaticMethodID(jni, class, name, signature)
                                 : (*jni)->GetMethodID(jni, class, name, signature);
    if (class != target)
        (*jni)->DeleteLocalRef(jni, class);
    if (!java_check(java, method, name))
        return result;
    char kind = strchr(signature, ')')[1];
    if (constructs)
        result.l = (*jni)->NewObjectV(jni, target, method, args);
    else if (kind == 'V' && is_static)
        (*jni)->CallStaticVoidMethodV(jni, target, method, args);
    else if (kind == 'V')
        (*jni)->CallVoidMethodV(jni, target, method, args);
    else if (kind == 'Z')
        result.z = is_static ? (*jni)->CallStaticBooleanMethodV(jni, target, method, args)
                             : (*jni)->CallBooleanMethodV(jni, target, method, args);
    else if (kind == 'J')
        result.j = is_static ? (*jni)->CallStaticLongMethodV(jni, target, method, args)
                             : (*jni)->CallLongMethodV(jni, target, method, args);
    else
        result.l = is_static ? (*jni)->CallStaticObjectMethodV(jni, target, method, args)
                             : (*jni)->CallObjectMethodV(jni, target, method, args);
    return java_check(java, method, name) ? result : (jvalue){0};
}

jvalue java_call(struct java *java, jobject target, const char *name, const char *signature, ...) {
    va_list args;
    va_start(args, signature);
    jvalue result = call(java, target, false, name, signature, args);
    va_end(args);
    return result;
}

jvalue java_call_static(struct java *java, jclass class, const char *name, const char *signature,
                        ...) {
    va_list args;
    va_start(args, signature);
    jvalue result = call(java, class, true, name, signature, args);
    va_end(args);
    return result;
}

jvalue java_field(struct java *java, jobject target, const char *name, const char *signature) {
    JNIEnv *jni = java->jni;
    jvalue result = {0};
    if (java->failed || !java_check(java, target, name))
        return result;
    jfieldID field = (*jni)->GetFieldID(jni, (*jni)->GetObjectClass(jni, target), name, signature);
    if (!java_check(java, field, name))
        return result;
    if (signature[0] == 'Z')
        result.z = (*jni)->GetBooleanField(jni, target, field);
    else
        result.l = (*jni)->GetObjectField(jni, target, field);
    return result;
}

static bool has_member(struct java *java, jobject target, bool is_field, const char *name,
                       const char *signature) {
    JNIEnv *jni = java->jni;
    if (java->failed || !target)
        return false;
    jclass class = (*jni)->GetObjectClass(jni, target);
    bool found = is_field ? (*jni)->GetFieldID(jni, class, name, signature) != NULL
                          : (*jni)->GetMethodID(jni, class, name, signature) != NULL;
    (*jni)->ExceptionClear(jni);
    return found;
}

bool java_has_method(struct java *java, jobject target, const char *name, const char *signature) {
    return has_member(java, target, false, name, signature);
}

bool java_has_field(struct java *java, jobject target, const char *name, const char *signature) {
    return has_member(java, target, true, name, signature);
}

void java_text(struct java *java, jobject object, struct buffer *text) {
    JNIEnv *jni = java->jni;
    jstring string = java_call(java, object, "toString", "()Ljava/lang/String;").l;
    const char *characters = string ? (*jni)->GetStringUTFChars(jni, string, NULL) : NULL;
    if (!java->failed && java_check(java, (void *)characters, "toString")) {
        buffer_printf(text, "%s", characters);
        (*jni)->ReleaseStringUTFChars(jni, string, characters);
    }
}

void java_keep(struct java *java, jobject *global, jobject object) {
    JNIEnv *jni = java->jni;
    if (!jni)
        return;
    if (*global)
        (*jni)->DeleteGlobalRef(jni, *global);
    *global = object ? (*jni)->NewGlobalRef(jni, object) : NULL;
}
