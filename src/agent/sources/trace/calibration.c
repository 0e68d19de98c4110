#include "agent/sources/trace/calibration.h"

#include "agent/sources/trace/timing.h"
#include "agent/sources/trace/tree.h"
#include "os/clock.h"

#define LIMIT_NS (100 * NS_PER_MS)

enum {
    QUICK_CALLS = 2000,
    TIMED_CALLS = 100,
    GOOD_ROUNDS = 50,
    CLOCK_ROUNDS = 8,
    CLOCK_READINGS = 32
};
enum { MOST_QUICK_PS = 7000, MOST_INSIDE_NS = 40, MOST_TIMED_NS = 120 };

static int64_t rehearse(JNIEnv *jni, jclass hooks, jint method, jint calls) {
    jmethodID id = (*jni)->GetStaticMethodID(jni, hooks, "rehearse", "(II)V");
    int64_t start_ns = clock_now_ns();
    if (id)
        (*jni)->CallStaticVoidMethod(jni, hooks, id, method, calls);
    (*jni)->ExceptionClear(jni);
    return clock_now_ns() - start_ns;
}

static void lower(_Atomic int64_t *cost, int64_t measured) {
    int64_t before = *cost;
    if (measured > 0 && (before == 0 || measured < before))
        *cost = measured;
}

/* On a busy machine the hooks may not be compiled for a while. What they cost until then would be
 * far too much to take off later, so the figures start from the most that compiled hooks take
 * beside reading the clock. */
void calibration_assume(void) {
    int64_t best_ns = INT64_MAX;
    for (int round = 0; round < CLOCK_ROUNDS; round++) {
        int64_t start_ns = clock_now_ns();
        for (int i = 1; i < CLOCK_READINGS; i++)
            timing_read_clock();
        best_ns = (int64_t)min_u64((uint64_t)best_ns, (uint64_t)(clock_now_ns() - start_ns));
    }
    int64_t reading_ns = best_ns / CLOCK_READINGS;
    lower(&probe_costs.quick_ps, MOST_QUICK_PS);
    lower(&probe_costs.inside_ns, reading_ns + MOST_INSIDE_NS);
    lower(&probe_costs.timed_ns, 3 * reading_ns + MOST_TIMED_NS);
}

/* Returns what a quick call took. */
static int64_t measure(JNIEnv *jni, jclass hooks) {
    const struct node *timed = &tree_nodes[TREE_MAX_PATHS + METHOD_ALWAYS_TIMED];
    int64_t before_ns = timed->total_ns + timed->overhead_ns;
    int64_t quick_ps = rehearse(jni, hooks, METHOD_SELDOM_TIMED, QUICK_CALLS) * 1000 / QUICK_CALLS;
    lower(&probe_costs.quick_ps, quick_ps);
    lower(&probe_costs.timed_ns,
          rehearse(jni, hooks, METHOD_ALWAYS_TIMED, TIMED_CALLS) / TIMED_CALLS);
    lower(&probe_costs.inside_ns, (timed->total_ns + timed->overhead_ns - before_ns) / TIMED_CALLS);
    return quick_ps;
}

void calibration_begin(JNIEnv *jni, jclass hooks) {
    int64_t deadline_ns = clock_now_ns() + LIMIT_NS;
    for (int good = 0; good < GOOD_ROUNDS && clock_now_ns() < deadline_ns;)
        good += measure(jni, hooks) < MOST_QUICK_PS;
}

void calibration_repeat(JNIEnv *jni, jclass hooks) {
    measure(jni, hooks);
}
