/* Exact counts and times of chosen methods. Probes (rows.c) count each call in their thread's table
 * (slots.c) and hand some to the agent to time (timing.c). Both add to one tree (tree.c), whose
 * gains the recorder writes about once a second (summary.c). */
#include "agent/sources/source.h"
#include "agent/sources/trace/calibration.h"
#include "agent/sources/trace/hot.h"
#include "agent/sources/trace/rows.h"
#include "agent/sources/trace/slots.h"
#include "agent/sources/trace/summary.h"
#include "agent/sources/trace/timing.h"
#include "agent/sources/trace/tree.h"
#include "agent/sources/worker.h"
#include "agent/vm/vm.h"
#include "os/clock.h"

/* The hooks may be compiled better, or the machine be quieter, a little later. */
enum { CALIBRATED_TICKS = 50 };

static struct {
    const struct source_run *run;
    jvmtiEnv *jvmti;
    jclass hooks;
    struct worker watcher;
    bool is_running;
    bool has_times;
    bool awaits_choice;
    unsigned ticks;
    int64_t start_ns;
} trace;

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    timing_thread_ends(thread_java_id(jni, thread));
}

static void follow_threads(bool enabled) {
    if (!trace.jvmti && (trace.jvmti = vm_new_jvmti())) {
        jvmtiEventCallbacks callbacks = {.ThreadEnd = on_thread_end};
        (*trace.jvmti)->SetEventCallbacks(trace.jvmti, &callbacks, sizeof callbacks);
    }
    if (trace.jvmti)
        (*trace.jvmti)
            ->SetEventNotificationMode(trace.jvmti, enabled ? JVMTI_ENABLE : JVMTI_DISABLE,
                                       JVMTI_EVENT_THREAD_END, NULL);
}

static void release(void) {
    summary_clear();
    timing_clear();
    slots_clear();
    tree_clear();
    hot_end();
}

static bool start(const struct source_run *run, struct error *err) {
    const struct trace_plan *plan = &run->plan->trace;
    trace.run = run;
    trace.ticks = 0;
    trace.start_ns = clock_now_ns();
    trace.has_times = trace_plan_has(plan, TRACE_TIME);
    trace.awaits_choice = trace_plan_auto(plan) != NULL;
    rows_prepare(plan);
    if (trace.awaits_choice)
        hot_begin();
    if (methods_prepare(err) && tree_prepare(plan->is_exact, err) && slots_prepare(err) &&
        timing_prepare(plan, err) && summary_prepare(plan, err) &&
        (trace.hooks = probes_hook_class(&TRACE_PROBES, err)) && probes_add(&TRACE_PROBES, err))
        return true;
    release();
    return false;
}

static bool begin(const struct source_run *run, struct error *err) {
    (void)run;
    trace.is_running = true;
    follow_threads(true);
    timing_begin(vm_jni(), trace.hooks);
    if (!trace.has_times)
        return true;
    calibration_assume();
    trace.watcher = (struct worker){"ijen-trace", .step = summary_watch};
    return worker_start(&trace.watcher, err);
}

static void notify(const char *text) {
    trace.run->notify(trace.run, text);
}

static void after_probes(void) {
    if (trace.has_times)
        calibration_begin(vm_jni(), trace.hooks);
    if (!vm_is_starting())
        rows_review(false, notify);
}

static bool on_sample(struct sink *sink, const struct sample *sample) {
    (void)sink;
    hot_add_sample(sample);
    return false;
}

static void warn(const char *text) {
    quality_note(trace.run->quality, "warning", "%s", text);
}

static void trace_hot_methods(void) {
    size_t chosen = hot_choose();
    if (chosen == 0)
        return;
    trace.awaits_choice = false;
    quality_level(trace.run->quality, "trace_auto_methods", (int64_t)chosen);
    probes_revisit();
    quality_level(trace.run->quality, "trace_auto_began_ns", clock_now_ns() - trace.start_ns);
}

static size_t tick(void) {
    struct quality *quality = trace.run->quality;
    if (trace.is_running && vm_is_alive()) {
        timing_tick();
        tree_tick();
        if (trace.has_times && trace.ticks++ < CALIBRATED_TICKS)
            calibration_repeat(vm_jni(), trace.hooks);
        if (trace.awaits_choice)
            trace_hot_methods();
    }
    if (timing_lacked_slots())
        warn("too many threads were in traced calls at once, so some calls are shown without their "
             "callers and count in those callers' self time too");
    if (timing_lacked_cpu_time())
        warn("a virtual thread has no CPU clock, so its calls are counted but add no CPU time");
    quality_level(quality, "trace_paths", tree_path_end() - 1);
    return methods_memory_bytes() + tree_memory_bytes() + slots_memory_bytes() +
           timing_memory_bytes() + summary_memory_bytes();
}

static void review(void) {
    struct quality *quality = trace.run->quality;
    struct rows_totals totals = rows_totals();
    quality_level(quality, "trace_methods", totals.changed);
    quality_level(quality, "trace_methods_left_alone", totals.left_alone);
    if (trace.has_times) {
        quality_level(quality, "trace_untimed_call_ns", (probe_costs.quick_ps + 500) / 1000);
        quality_level(quality, "trace_timed_call_ns", probe_costs.timed_ns);
    }
}

static void stop(void) {
    trace.is_running = false;
    worker_stop(&trace.watcher);
    timing_end();
    follow_threads(false);
    review();
    rows_review(true, warn);
    if (trace.awaits_choice)
        warn("--trace auto found no hot method: the application's own code used too little CPU "
             "time; record for longer, or name the methods");
}

const struct source SOURCE_TRACE = {
    .id = SOURCE_ID_TRACE,
    .needs_walker = true,
    .start = start,
    .begin = begin,
    .after_probes = after_probes,
    .on_sample = on_sample,
    .on_flush = summary_write,
    .tick = tick,
    .before_dump = review,
    .stop = stop,
    .release = release,
};
