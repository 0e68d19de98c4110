#include "agent/sources/trace/calibration.h"

#include "agent/sources/trace/timing.h"
#include "agent/sources/trace/tree.h"
#include "os/clock.h"

#define LIMIT_NS (200 * NS_PER_MS)
#define STEADY_NS (15 * NS_PER_MS)

enum { QUICK_CALLS = 2000, TIMED_CALLS = 100, COMPILED_PS = 20000 };

static int64_t rehearse(JNIEnv *jni, jclass hooks, jint method, jint calls) {
    jmethodID id = (*jni)->GetStaticMethodID(jni, hooks, "rehearse", "(II)V");
    int64_t start_ns = clock_now_ns();
    if (id)
        (*jni)->CallStaticVoidMethod(jni, hooks, id, method, calls);
    (*jni)->ExceptionClear(jni);
    return clock_now_ns() - start_ns;
}

/* Returns whether it fell by much. */
static bool lower(_Atomic int64_t *cost, int64_t measured) {
    int64_t before = *cost;
    if (measured > 0 && (before == 0 || measured < before))
        *cost = measured;
    return before == 0 || measured < before - before / 10;
}

static bool measure(JNIEnv *jni, jclass hooks) {
    const struct node *timed = &tree_nodes[TREE_MAX_PATHS + METHOD_ALWAYS_TIMED];
    int64_t before_ns = timed->total_ns + timed->overhead_ns;
    int64_t quick_ns = rehearse(jni, hooks, METHOD_SELDOM_TIMED, QUICK_CALLS);
    int64_t timed_ns = rehearse(jni, hooks, METHOD_ALWAYS_TIMED, TIMED_CALLS);
    lower(&probe_costs.timed_ns, timed_ns / TIMED_CALLS);
    lower(&probe_costs.inside_ns, (timed->total_ns + timed->overhead_ns - before_ns) / TIMED_CALLS);
    return lower(&probe_costs.quick_ps, quick_ns * 1000 / QUICK_CALLS);
}

void calibration_begin(JNIEnv *jni, jclass hooks) {
    int64_t start_ns = clock_now_ns();
    int64_t changed_ns = start_ns;
    for (int64_t now_ns = start_ns; now_ns - start_ns < LIMIT_NS; now_ns = clock_now_ns()) {
        if (measure(jni, hooks) || probe_costs.quick_ps > COMPILED_PS)
            changed_ns = now_ns;
        if (now_ns - changed_ns > STEADY_NS)
            break;
    }
}

void calibration_repeat(JNIEnv *jni, jclass hooks) {
    measure(jni, hooks);
}
