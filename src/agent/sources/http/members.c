#include "agent/sources/http/members.h"

#include "agent/requests/hooks.h"
#include "agent/vm/vm.h"

static void release(void *memory) {
    (*vm_jvmti())->Deallocate(vm_jvmti(), memory);
}

static jobject declared_field(JNIEnv *jni, jclass class, const char *wanted) {
    jvmtiEnv *jvmti = vm_jvmti();
    jint count = 0;
    jfieldID *fields = NULL;
    jobject found = NULL;
    (*jvmti)->GetClassFields(jvmti, class, &count, &fields);
    for (jint i = 0; i < count; i++) {
        char *name = NULL;
        jint access = ACCESS_STATIC;
        (*jvmti)->GetFieldName(jvmti, class, fields[i], &name, NULL, NULL);
        (*jvmti)->GetFieldModifiers(jvmti, class, fields[i], &access);
        if (name && !(access & ACCESS_STATIC) && strcmp(name, wanted) == 0) {
            found = (*jni)->ToReflectedField(jni, class, fields[i], JNI_FALSE);
            count = 0;
        }
        release(name);
    }
    release(fields);
    return found;
}

/* `wanted` is a name and a descriptor without its result. */
static jobject declared_method(JNIEnv *jni, jclass class, const char *wanted) {
    jvmtiEnv *jvmti = vm_jvmti();
    jint count = 0;
    jmethodID *methods = NULL;
    jobject found = NULL;
    (*jvmti)->GetClassMethods(jvmti, class, &count, &methods);
    for (jint i = 0; i < count; i++) {
        char *name = NULL;
        char *descriptor = NULL;
        jint access = ACCESS_STATIC;
        (*jvmti)->GetMethodName(jvmti, methods[i], &name, &descriptor, NULL);
        (*jvmti)->GetMethodModifiers(jvmti, methods[i], &access);
        if (name && descriptor && !(access & ACCESS_STATIC) && text_starts_with(wanted, name) &&
            wanted[strlen(name)] == '(' && text_starts_with(descriptor, wanted + strlen(name))) {
            found = (*jni)->ToReflectedMethod(jni, class, methods[i], JNI_FALSE);
            count = 0;
        }
        release(name);
        release(descriptor);
    }
    release(methods);
    return found;
}

static jobject JNICALL find(JNIEnv *jni, jclass caller, jclass class, jstring name) {
    (void)caller;
    struct hook_text text;
    const char *wanted = hook_text_read(jni, name, &text);
    jobject found = NULL;
    while (class && !found) {
        found = (strchr(wanted, '(') ? declared_method : declared_field)(jni, class, wanted);
        if ((*jni)->ExceptionCheck(jni))
            return NULL;
        class = (*jni)->GetSuperclass(jni, class);
    }
    jfieldID is_accessible =
        found ? (*jni)->GetFieldID(jni, (*jni)->GetObjectClass(jni, found), "override", "Z") : NULL;
    if (is_accessible)
        (*jni)->SetBooleanField(jni, found, is_accessible, JNI_TRUE);
    return found;
}

const struct probe_set MEMBERS = {
    .hook_class = "Member",
    .natives =
        LIST(const JNINativeMethod,
             {"find0", "(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Object;", (void *)find}),
};
