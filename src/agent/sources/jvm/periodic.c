#include "agent/sources/jvm/periodic.h"

#include "agent/sources/jvm/resources.h"
#include "agent/vm/vm.h"

#include <string.h>

static jobject periodic_thread;

static bool is_periodic_thread(JNIEnv *jni, jthread thread) {
    jvmtiEnv *jvmti = vm_jvmti();
    jvmtiThreadInfo info;
    if ((*jvmti)->GetThreadInfo(jvmti, thread, &info) != JVMTI_ERROR_NONE)
        return false;
    bool is_it = strcmp(info.name, "JFR Periodic Tasks") == 0;
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
    (*jni)->DeleteLocalRef(jni, info.thread_group);
    (*jni)->DeleteLocalRef(jni, info.context_class_loader);
    return is_it;
}

void periodic_find_thread(struct java *java) {
    JNIEnv *jni = java->jni;
    jvmtiEnv *jvmti = vm_jvmti();
    jint count = 0;
    jthread *threads = NULL;
    if (java->failed)
        return;
    if ((*jvmti)->GetAllThreads(jvmti, &count, &threads) != JVMTI_ERROR_NONE) {
        java_keep(java, &periodic_thread, NULL); /* Or it would be replaced again and again. */
        return;
    }
    (*jni)->EnsureLocalCapacity(jni, count + 16);
    (*jni)->ExceptionClear(jni);
    /* If a replacement has died at once, the one before stays on record as dead. */
    for (jint i = 0; i < count; i++) {
        if (is_periodic_thread(jni, threads[i]))
            java_keep(java, &periodic_thread, threads[i]);
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
}

bool periodic_thread_has_died(struct java *java) {
    jvmtiEnv *jvmti = vm_jvmti();
    jint state = 0;
    return !java->failed && periodic_thread &&
           (*jvmti)->GetThreadState(jvmti, periodic_thread, &state) == JVMTI_ERROR_NONE &&
           (state & JVMTI_THREAD_STATE_TERMINATED);
}

void periodic_replace_thread(struct java *java, jobject recorder) {
    struct java attempt = *java;
    if (!resources_heap_has_room(MIB))
        return;
    java_call(&attempt, recorder, "startDiskMonitor", "()V");
    periodic_find_thread(&attempt);
}
