/* A second agent for Traced.java, and a native function to be called. */
#include <jvmti.h>
#include <string.h>

static jvmtiEnv *open_environment(JNIEnv *jni) {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    jvmtiCapabilities wanted = {.can_get_bytecodes = 1, .can_retransform_classes = 1};
    (*jni)->GetJavaVM(jni, &vm);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2);
    (*jvmti)->AddCapabilities(jvmti, &wanted);
    return jvmti;
}

JNIEXPORT jint JNICALL Java_Traced_codeSize(JNIEnv *jni, jclass type, jobject method) {
    (void)type;
    jvmtiEnv *jvmti = open_environment(jni);
    jint size = -1;
    unsigned char *code;
    (*jvmti)->GetBytecodes(jvmti, (*jni)->FromReflectedMethod(jni, method), &size, &code);
    (*jvmti)->DisposeEnvironment(jvmti);
    return size;
}

static void JNICALL change_text(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
                                const char *name, jobject domain, jint size,
                                const unsigned char *data, jint *new_size,
                                unsigned char **new_data) {
    (void)jni, (void)loader, (void)name, (void)domain;
    const unsigned char *text = memmem(data, (size_t)size, "as written", strlen("as written"));
    if (!text || !redefined || (*jvmti)->Allocate(jvmti, size, new_data) != JVMTI_ERROR_NONE)
        return;
    memcpy(*new_data, data, (size_t)size);
    (*new_data)[text - data] = 'A';
    *new_size = size;
}

JNIEXPORT void JNICALL Java_Traced_retransform(JNIEnv *jni, jclass type, jclass changed) {
    (void)type;
    jvmtiEnv *jvmti = open_environment(jni);
    jvmtiEventCallbacks callbacks = {.ClassFileLoadHook = change_text};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
    (*jvmti)->RetransformClasses(jvmti, 1, &changed);
}

JNIEXPORT void JNICALL Java_Traced_nativeCall(JNIEnv *jni, jclass type) {
    (void)jni, (void)type;
}
