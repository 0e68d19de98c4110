/* Another agent that samples allocations, at the JVM's own interval. Each time that it is loaded it
 * tries to begin, or says how many samples it has had. */
#include <jvmti.h>
#include <stdatomic.h>
#include <stdio.h>

static jvmtiEnv *jvmti;
static _Atomic long samples;

static void JNICALL on_sampled(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object,
                               jclass type, jlong size) {
    (void)env, (void)jni, (void)thread, (void)object, (void)type, (void)size;
    samples++;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    jvmtiCapabilities wanted = {.can_generate_sampled_object_alloc_events = 1};
    jvmtiEventCallbacks callbacks = {.SampledObjectAlloc = on_sampled};
    if (!jvmti && (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return JNI_ERR;
    if ((*jvmti)->AddCapabilities(jvmti, &wanted) == JVMTI_ERROR_NONE) {
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
                                           NULL);
        printf("rival %ld\n", samples);
    } else {
        printf("rival refused\n");
    }
    return fflush(stdout);
}
