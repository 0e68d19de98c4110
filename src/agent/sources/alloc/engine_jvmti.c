/* From JDK 11 on, JVMTI reports an object whenever a countdown in its thread runs out.
 *
 * Left to itself that is biased. Until JDK 25 it miscounts around every object that is allocated
 * outside a TLAB (gc/shared/memAllocator.cpp), JDK 11 shortens the interval after each sample, and
 * a thread's first interval follows from its address. So we set the countdown ourselves, from the
 * thread's exact count of bytes, and set it right again wherever the JVM would miscount. */
#include "agent/recorder/gate.h"
#include "agent/sources/alloc/objects.h"
#include "agent/sources/alloc/pace.h"
#include "agent/sources/alloc/slow_path.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "os/clock.h"

enum {
    /* At this interval a new thread's first object is reported, and so is one that is still due. */
    LEAST_INTERVAL = 1,
    MAX_LEAST_COUNTDOWN = 32, /* What the JVM draws at that interval. */
    USUAL_INTERVAL = 512 << 10,
    FIRST_JDK_TO_RESET_END = 17,
    FIRST_JDK_TO_COUNT_RIGHT = 25,
};

static const jvmtiCapabilities CAPABILITY = {.can_generate_sampled_object_alloc_events = 1};

static struct {
    jvmtiEnv *jvmti;
    bool has_capability;
    atomic_bool is_running; /* The gate is also open for recordings without this source. */
    bool sets_tlab_end;
    /* Nothing is written to a thread until its countdown has been seen where it is expected. */
    _Atomic enum { UNTRIED, STEERED, UNSTEERED } state;
} engine;

static void set_field(uintptr_t vm_thread, uint32_t offset, uint64_t value) {
    *(volatile uint64_t *)(vm_thread + offset) = value;
}

static void set_countdown(uintptr_t vm_thread, uint64_t distance) {
    /* An object that ends just there may be reported too, and is then passed over. */
    if (engine.state == STEERED)
        set_field(vm_thread, objects_heap()->sample_countdown, distance);
}

static void check_countdown(uintptr_t vm_thread) {
    uint64_t countdown = peek_word(vm_thread + objects_heap()->sample_countdown);
    engine.state = countdown >= 1 && countdown <= MAX_LEAST_COUNTDOWN ? STEERED : UNSTEERED;
    if (engine.state == UNSTEERED)
        (*engine.jvmti)->SetHeapSamplingInterval(engine.jvmti, USUAL_INTERVAL);
}

/* Unsteered, an object is reported with the chance 1 - exp(-size / interval). This is within 3% of
 * its size divided by that. */
static uint64_t unsteered_weight(uint64_t size) {
    double ratio = (double)size / USUAL_INTERVAL;
    return size + (uint64_t)(USUAL_INTERVAL / (1 + ratio * (0.5 + ratio * ratio / 6)));
}

static struct points_hit weigh(uintptr_t vm_thread, uint64_t size) {
    struct objects_thread *thread = objects_current_thread();
    if (!thread) {
        set_countdown(vm_thread, USUAL_INTERVAL);
        return (struct points_hit){0};
    }
    if (engine.state == UNSTEERED)
        return (struct points_hit){unsteered_weight(size)};
    struct points_hit hit = thread->due;
    thread->due = (struct points_hit){0};
    uint64_t end = allocator_allocated_by(objects_heap(), vm_thread);
    if (end != thread->points.seen && end >= size)
        hit = points_pass(&thread->points, end - size, size, pace_interval());
    set_countdown(vm_thread, points_distance(&thread->points, end));
    return hit;
}

static void take(JNIEnv *jni, jobject object, jclass class, uint64_t size, struct points_hit hit) {
    int64_t began_ns = clock_now_ns();
    char *signature = NULL;
    (*engine.jvmti)->GetClassSignature(engine.jvmti, class, &signature, NULL);
    bool is_instance = signature && signature[0] == 'L';
    if (is_instance)
        signature[strlen(signature) - 1] = 0;
    struct heap_sample sample = {
        .object_class = is_instance ? signature + 1 : signature,
        .size = size,
        .bytes = (int64_t)(hit.bytes + (hit.is_first ? hit.missed_bytes : 0)),
        /* The JVM reports nothing while a virtual thread is being parked, for one. */
        .lost_bytes = (int64_t)(hit.is_first ? 0 : hit.missed_bytes),
    };
    bool is_plain_array = signature && signature[0] == '[' && signature[1] && !signature[2];
    if (hit.bytes)
        sample.watch = watch_object(jni, object, size, hit.bytes, is_plain_array);
    objects_emit(&sample, began_ns);
    (*engine.jvmti)->Deallocate(engine.jvmti, (unsigned char *)signature);
}

static void JNICALL on_sampled(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                               jclass class, jlong size) {
    (void)jvmti, (void)thread;
    bool is_java;
    uintptr_t vm_thread = world_current_thread(&is_java);
    if (!is_java)
        return;
    struct gate_door *door = gate_enter();
    if (door && engine.is_running) {
        if (engine.state == UNTRIED)
            check_countdown(vm_thread);
        struct points_hit hit = weigh(vm_thread, (uint64_t)size);
        if (hit.bytes || hit.missed_bytes)
            take(jni, object, class, (uint64_t)size, hit);
    } else {
        set_countdown(vm_thread, USUAL_INTERVAL);
    }
    if (door)
        gate_leave(door);
}

/* A thread that was there before us has a countdown of the JVM's. */
static uint64_t before_refill(uintptr_t vm_thread, uint64_t available) {
    const struct objects_thread *thread = objects_current_thread();
    if (thread && !thread->points.stretch_bytes)
        set_countdown(vm_thread, 0);
    return available;
}

/* The JVM goes on to take the object off the countdown, and reports it if that runs out. */
static void after_outside(uintptr_t vm_thread, uintptr_t object, uint64_t size) {
    (void)object;
    const struct allocator *heap = objects_heap();
    struct objects_thread *thread = objects_current_thread();
    if (!thread || engine.state != STEERED)
        return;
    uint64_t start = allocator_allocated_by(heap, vm_thread);
    thread->due = points_pass(&thread->points, start, size, pace_interval());
    uint64_t distance = points_distance(&thread->points, start + size);
    set_countdown(vm_thread, thread->due.bytes || thread->due.missed_bytes ? 0 : size + distance);
    if (!heap->tlab_counted)
        return;
    /* The JVM has just moved the TLAB's end back from the point, and may leave it there. */
    uint64_t counted =
        engine.sets_tlab_end ? min_u64(distance, allocator_tlab_free(heap, vm_thread)) : 0;
    if (engine.sets_tlab_end && counted < allocator_tlab_free(heap, vm_thread))
        set_field(vm_thread, heap->tlab_end,
                  peek_word(vm_thread + heap->tlab_top) + (counted & ~UINT64_C(7)));
    set_field(vm_thread, heap->tlab_counted, counted);
}

static void notify(jvmtiEventMode mode) {
    (*engine.jvmti)
        ->SetEventNotificationMode(engine.jvmti, mode, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

static bool begin(const struct source_run *run, struct error *err) {
    static const struct slow_path_hooks HOOKS = {before_refill, after_outside};
    engine.jvmti = engine.jvmti ? engine.jvmti : vm_new_jvmti();
    jvmtiEnv *jvmti = engine.jvmti;
    engine.has_capability = jvmti && (*jvmti)->AddCapabilities(jvmti, &CAPABILITY) == 0;
    if (!engine.has_capability)
        return error_set(err, ERR_STATE,
                         "another agent is sampling allocations, and the JVM allows only one; "
                         "switch that off in the other agent");
    unsigned version = run->world->vm.major_version;
    engine.sets_tlab_end = version < FIRST_JDK_TO_RESET_END;
    struct error why;
    if (version < FIRST_JDK_TO_COUNT_RIGHT &&
        !(slow_path_find(objects_heap(), &why) && slow_path_hook(&HOOKS, &why)))
        quality_note(run->quality, "alloc", "large arrays may be weighed wrongly: %s", why.message);
    jvmtiEventCallbacks callbacks = {.SampledObjectAlloc = on_sampled};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    (*jvmti)->SetHeapSamplingInterval(jvmti,
                                      engine.state == UNSTEERED ? USUAL_INTERVAL : LEAST_INTERVAL);
    engine.is_running = true;
    notify(JVMTI_ENABLE);
    return true;
}

/* The next agent finds the sampler as the JVM starts it. */
static void stop(void) {
    if (!engine.has_capability)
        return;
    slow_path_unhook();
    notify(JVMTI_DISABLE);
    engine.is_running = false;
    (*engine.jvmti)->SetHeapSamplingInterval(engine.jvmti, USUAL_INTERVAL);
    (*engine.jvmti)->RelinquishCapabilities(engine.jvmti, &CAPABILITY);
    engine.has_capability = false;
}

const struct objects_engine ENGINE_JVMTI = {begin, stop};
