#include "agent/sources/lock/pinning.h"

#include "agent/recorder/emit.h"
#include "agent/sources/lock/throttle.h"
#include "agent/sources/lock/waits.h"
#include "os/clock.h"
#include "schema/events/lock.h"

/* freeze_result, in runtime/continuation.hpp. */
enum { PINNED_CRITICAL_SECTION = 2, PINNED_NATIVE = 3, PINNED_MONITOR = 4 };

static struct {
    _Atomic int64_t began_ns, threshold_ns;
    struct throttle throttle;
    /* Found by whichever thread is pinned first: by then their classes are initialised. */
    _Atomic(jclass) continuation;
    _Atomic(jmethodID) is_pinned;
    _Atomic(jobject) scope;
} pinning = {.throttle.per_second = 1000};

void pinning_begin(const struct source_run *run) {
    pinning.began_ns = clock_now_ns();
    pinning.threshold_ns = run->plan->sources[SOURCE_ID_LOCK].setting;
}

static void find_question(JNIEnv *jni) {
    jclass continuation = (*jni)->FindClass(jni, "jdk/internal/vm/Continuation");
    jclass thread = continuation ? (*jni)->FindClass(jni, "java/lang/VirtualThread") : NULL;
    jfieldID scope = thread ? (*jni)->GetStaticFieldID(jni, thread, "VTHREAD_SCOPE",
                                                       "Ljdk/internal/vm/ContinuationScope;")
                            : NULL;
    jmethodID is_pinned = scope
                              ? (*jni)->GetStaticMethodID(jni, continuation, "isPinned0",
                                                          "(Ljdk/internal/vm/ContinuationScope;)I")
                              : NULL;
    (*jni)->ExceptionClear(jni);
    if (is_pinned) {
        pinning.scope = (*jni)->NewGlobalRef(jni, (*jni)->GetStaticObjectField(jni, thread, scope));
        pinning.continuation = (*jni)->NewGlobalRef(jni, continuation);
        pinning.is_pinned = pinning.scope && pinning.continuation ? is_pinned : NULL;
    }
}

/* The JVM looks for native frames last, so ours does not hide another reason. */
const char *pinning_reason(JNIEnv *jni) {
    if (!pinning.is_pinned)
        find_question(jni);
    jint answer = pinning.is_pinned ? (*jni)->CallStaticIntMethod(jni, pinning.continuation,
                                                                  pinning.is_pinned, pinning.scope)
                                    : 0;
    (*jni)->ExceptionClear(jni);
    return answer == PINNED_MONITOR            ? "monitor"
           : answer == PINNED_NATIVE           ? "native frame"
           : answer == PINNED_CRITICAL_SECTION ? "critical section"
                                               : "unknown";
}

void pinning_report(const char *reason, const char *operation, int64_t since_ns) {
    int64_t now_ns = clock_now_ns();
    since_ns = (int64_t)max_u64(since_ns, pinning.began_ns);
    int64_t length_ns = now_ns - since_ns;
    float turn = 0;
    uint32_t factor =
        waits_are_recorded ? throttle_draw(&pinning.throttle, &turn, length_ns, now_ns) : 0;
    struct lock_pinned_payload payload = {reason, operation, length_ns * factor, factor};
    if (factor)
        emit_from_java(&(struct emission){&LOCK_PINNED, &payload, since_ns, length_ns,
                                          .merges = length_ns < pinning.threshold_ns});
}
