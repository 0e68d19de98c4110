#include "agent/vm/thread_record.h"

#include "agent/vm/vm.h"
#include "os/thread.h"

#include <stdlib.h>

/* Applications put whole requests in thread names. */
enum { MAX_NAME_BYTES = 512 };

static pthread_mutex_t name_lock = PTHREAD_MUTEX_INITIALIZER;

void thread_record_set_name(struct thread_record *thread, const char *name, int64_t java_id) {
    size_t size = strnlen(name, MAX_NAME_BYTES);
    while (size > 0 && ((uint8_t)name[size] & 0xc0) == 0x80)
        size--; /* Not in the middle of a character. */
    char *spare = strndup(name, size);
    pthread_mutex_lock(&name_lock);
    if (spare && (java_id || !thread->java_id) &&
        (!thread->name || java_id != thread->java_id || strcmp(spare, thread->name) != 0)) {
        char *old = thread->name;
        thread->name = spare;
        spare = old;
        thread->java_id = java_id;
        thread->name_version++;
    }
    pthread_mutex_unlock(&name_lock);
    free(spare);
}

void thread_record_read_kernel_name(struct thread_record *thread) {
    char name[THREAD_NAME_BYTES + sizeof "ad"];
    if (!thread_name(thread->tid, name))
        return;
    /* The kernel keeps 15 characters of "C2 CompilerThread0". */
    if (strlen(name) == THREAD_NAME_BYTES - 1 && strstr(name, " CompilerThre"))
        memcpy(name + THREAD_NAME_BYTES - 1, "ad", sizeof "ad");
    thread_record_set_name(thread, name, 0);
}

int64_t thread_java_id(JNIEnv *jni, jthread java_thread) {
    static _Atomic(jfieldID) id_field;
    jfieldID field = id_field;
    if (!field) {
        /* A thread that is ending may have an exception pending, which is not ours to clear. */
        jclass thread_class =
            (*jni)->ExceptionCheck(jni) ? NULL : (*jni)->FindClass(jni, "java/lang/Thread");
        if (!thread_class)
            return 0;
        id_field = field = (*jni)->GetFieldID(jni, thread_class, "tid", "J");
        (*jni)->ExceptionClear(jni);
        (*jni)->DeleteLocalRef(jni, thread_class);
    }
    return field ? (*jni)->GetLongField(jni, java_thread, field) : 0;
}

void thread_record_read_java_name(struct thread_record *thread, JNIEnv *jni, jthread java_thread) {
    jvmtiEnv *jvmti = vm_jvmti();
    jvmtiThreadInfo info = {0};
    if ((*jvmti)->GetThreadInfo(jvmti, java_thread, &info) != JVMTI_ERROR_NONE)
        return;
    if (info.name)
        thread_record_set_name(thread, info.name, thread_java_id(jni, java_thread));
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
    (*jni)->DeleteLocalRef(jni, info.thread_group);
    (*jni)->DeleteLocalRef(jni, info.context_class_loader);
}

int64_t thread_record_name(const struct thread_record *thread, struct buffer *name) {
    pthread_mutex_lock(&name_lock);
    if (thread->name)
        buffer_append(name, thread->name, strlen(thread->name));
    int64_t java_id = thread->java_id;
    pthread_mutex_unlock(&name_lock);
    return java_id;
}
