#include "agent/sources/lock/hooks.h"
#include "agent/sources/lock/pinning.h"
#include "agent/sources/lock/roaming.h"
#include "agent/vm/natives.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "os/clock.h"

#include <dlfcn.h>

typedef void JNICALL park_function(JNIEnv *jni, jobject unsafe, jboolean is_absolute, jlong time);
typedef void JNICALL unpark_function(JNIEnv *jni, jobject unsafe, jobject thread);

#define PARK_SIGNATURE "(ZJ)V"
#define UNPARK_SIGNATURE "(Ljava/lang/Object;)V"

/* They are bound once: each binding leaves a dead stub in the code cache (JDK-8369219). */
static park_function *real_park;
static unpark_function *real_unpark;
static bool is_bound;

/* Its address, which is only compared. A collection at worst makes one wait count as two. */
uintptr_t parks_queue_head(JNIEnv *jni, jobject lock, const struct lock_class *class) {
    jobject head = class->queue_head ? (*jni)->GetObjectField(jni, lock, class->queue_head) : NULL;
    return head ? peek_word((uintptr_t)head) : 0;
}

jobject parks_describe(JNIEnv *jni, jthread thread, struct wait *wait,
                       const struct lock_class **class) {
    jobject lock = lock_class_blocker(jni, thread, class);
    if (!lock)
        return NULL;
    *wait = (struct wait){LOCK_PARK, (*class)->name, .since_ns = clock_now_ns()};
    wait->lock = lock_class_identify(lock);
    wait->queue_head = parks_queue_head(jni, lock, *class);
    return lock;
}

/* Returns the lock, if a wait for one has begun. */
static NOINLINE jobject begin_wait(JNIEnv *jni, bool is_timed, const struct lock_class **class) {
    jthread thread = NULL;
    struct wait wait;
    (*vm_jvmti())->GetCurrentThread(vm_jvmti(), &thread);
    jobject lock = thread ? parks_describe(jni, thread, &wait, class) : NULL;
    wait.is_timed = is_timed;
    return lock && waits_begin(&wait) ? lock : NULL;
}

static void end_wait(JNIEnv *jni, bool is_timed, jobject lock, const struct lock_class *class) {
    struct wait_end end = {parks_queue_head(jni, lock, class)};
    jthread holder = is_timed ? lock_class_owner(jni, lock, class) : NULL;
    if (holder) {
        end.holder_tid = world_thread_id(jni, holder);
        end.holder_java_thread = world_java_thread(jni, holder);
    }
    waits_end(LOCK_PARK, &end);
}

static NOINLINE void park_on(JNIEnv *jni, jobject unsafe, jboolean is_absolute, jlong time) {
    /* A virtual thread comes here only when it cannot leave its carrier. */
    int64_t pinned_id = virtual_current_id();
    int64_t pinned_since_ns = pinned_id ? clock_now_ns() : 0;
    const char *reason = pinned_id ? pinning_reason(jni) : NULL;
    if (pinned_id)
        roaming_cancel(pinned_id);
    const struct lock_class *class;
    jobject lock = begin_wait(jni, time != 0, &class);
    real_park(jni, unsafe, is_absolute, time);
    if (lock && waits_are_recorded)
        end_wait(jni, time != 0, lock, class);
    if (pinned_id)
        pinning_report(reason, "park", pinned_since_ns);
}

static void JNICALL on_park(JNIEnv *jni, jobject unsafe, jboolean is_absolute, jlong time) {
    (waits_are_recorded ? park_on : real_park)(jni, unsafe, is_absolute, time);
}

static void JNICALL on_unpark(JNIEnv *jni, jobject unsafe, jobject thread) {
    if (thread && atomic_load_explicit(&waits_under_way[LOCK_PARK], memory_order_relaxed))
        waits_release_parked(world_thread_id(jni, thread));
    real_unpark(jni, unsafe, thread);
}

/* A native method's function follows its Method (oops/method.hpp). It may be another agent's. */
static void *function_of(JNIEnv *jni, jclass class, const char *name, const char *signature) {
    jmethodID id = (*jni)->GetMethodID(jni, class, name, signature);
    (*jni)->ExceptionClear(jni);
    uintptr_t method = id ? peek_word((uintptr_t)id) : 0;
    void *function = (void *)peek_word(method + vmstructs_size_of(vm_structs(), "Method"));
    Dl_info unused;
    return method && dladdr(function, &unused) ? function : NULL;
}

static bool rebind(JNIEnv *jni, jclass unsafe, struct error *err) {
    static const JNINativeMethod HOOKS[] = {{"park", PARK_SIGNATURE, (void *)on_park},
                                            {"unpark", UNPARK_SIGNATURE, (void *)on_unpark}};
    park_function *park = (park_function *)function_of(jni, unsafe, "park", PARK_SIGNATURE);
    if (is_bound)
        return park == on_park ||
               error_set(err, ERR_UNSUPPORTED, "another agent has taken Unsafe.park over");
    real_park = park;
    real_unpark = (unpark_function *)function_of(jni, unsafe, "unpark", UNPARK_SIGNATURE);
    is_bound = real_park && real_unpark && natives_bind(unsafe, HOOKS, COUNT_OF(HOOKS));
    return is_bound ||
           error_set(err, ERR_UNSUPPORTED, "Unsafe.park cannot be followed in this JVM");
}

bool parks_begin(struct error *err) {
    JNIEnv *jni = vm_jni();
    jclass unsafe = (*jni)->FindClass(jni, "jdk/internal/misc/Unsafe");
    (*jni)->ExceptionClear(jni);
    if (!unsafe)
        unsafe = (*jni)->FindClass(jni, "sun/misc/Unsafe");
    (*jni)->ExceptionClear(jni);
    bool ok = unsafe ? rebind(jni, unsafe, err)
                     : error_set(err, ERR_UNSUPPORTED, "this JVM has no class Unsafe");
    (*jni)->DeleteLocalRef(jni, unsafe);
    return ok;
}
