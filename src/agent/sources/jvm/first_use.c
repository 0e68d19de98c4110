#include "agent/sources/jvm/first_use.h"

#include "agent/sources/jvm/java_calls.h"
#include "agent/vm/vm.h"
#include "os/clock.h"

/* The thread holds a class loader's lock, which the worker just might need. */
#define MAX_WAIT_NS (10 * NS_PER_S)

static struct {
    jvmtiEnv *jvmti;
    struct worker *_Atomic worker;
    jclass event_class;
    atomic_bool has_come;
} watch;

static bool needs_recorder(jvmtiEnv *jvmti, JNIEnv *jni, jclass class) {
    jobject loader = NULL;
    char *signature = NULL;
    (*jvmti)->GetClassLoader(jvmti, class, &loader);
    if (loader)
        return (*jni)->IsAssignableFrom(jni, class, watch.event_class);
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
        return false;
    bool starts_process = strcmp(signature, "Ljava/lang/ProcessImpl;") == 0;
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    return starts_process;
}

static void JNICALL on_class_load(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class) {
    (void)thread;
    struct worker *worker = watch.worker;
    if (!worker || !needs_recorder(jvmti, jni, class) ||
        pthread_equal(pthread_self(), worker->thread))
        return;
    watch.has_come = true;
    worker_wake(worker);
    for (int64_t deadline_ns = clock_now_ns() + MAX_WAIT_NS;
         watch.worker && clock_now_ns() < deadline_ns;)
        clock_sleep_ns(2 * NS_PER_MS);
}

void first_use_watch(struct worker *worker) {
    watch.jvmti = watch.jvmti ? watch.jvmti : vm_new_jvmti();
    jvmtiEnv *jvmti = watch.jvmti;
    struct java java;
    java_begin(&java);
    java_keep(&java, &watch.event_class, java_class(&java, "jdk/jfr/Event"));
    if (!java_end(&java, NULL) || !jvmti || !watch.event_class)
        return;
    watch.worker = worker;
    jvmtiEventCallbacks callbacks = {.ClassLoad = on_class_load};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_LOAD, NULL);
}

bool first_use_has_come(void) {
    return watch.has_come;
}

void first_use_end(void) {
    jvmtiEnv *jvmti = watch.jvmti;
    if (atomic_exchange(&watch.worker, NULL))
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, JVMTI_EVENT_CLASS_LOAD, NULL);
}
