#include "agent/sources/lock/hooks.h"
#include "agent/sources/lock/pinning.h"
#include "agent/sources/lock/roaming.h"
#include "agent/vm/hooks.h"
#include "agent/vm/threads.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "os/clock.h"
#include "symbols/symbol_table.h"

#include <pthread.h>

enum { THREADS_TO_COMPARE = 4, FIRST_JDK_TO_UNMOUNT = 24 /* JEP 491 */ };

static struct {
    jvmtiEnv *jvmti;
    struct monitor_layout layout;
    uintptr_t park_event_offset;
    jclass unmounting_thread; /* VirtualThread, where it may change carrier while it waits. */
    /* The ParkEvent of the thread that passes a release on to a virtual thread, or 0. */
    uintptr_t unblocker_event;
    _Atomic int64_t began_ns;
    int64_t pinned_since_ns[THREADS_MAX]; /* By carrier, before JDK 24. */
} monitors;

const struct monitor_layout *monitors_layout(void) {
    return &monitors.layout;
}

struct wait monitors_describe(uintptr_t java_thread) {
    return (struct wait){
        .kind = LOCK_MONITOR,
        .lock = monitor_awaited(&monitors.layout, java_thread),
        .since_ns = clock_now_ns(),
        .park_event =
            monitors.park_event_offset ? peek_word(java_thread + monitors.park_event_offset) : 0,
    };
}

static bool may_unmount(JNIEnv *jni, jthread thread) {
    return monitors.unmounting_thread &&
           (*jni)->IsInstanceOf(jni, thread, monitors.unmounting_thread);
}

/* NULL unless a virtual thread is mounted. */
static int64_t *pinned_since_ns(void) {
    struct gate_door *door = virtual_current_id() ? waits_enter() : NULL;
    if (!door)
        return NULL;
    const struct thread_record *carrier = threads_current();
    int64_t *since_ns = carrier ? &monitors.pinned_since_ns[carrier->index] : NULL;
    gate_leave(door);
    return since_ns;
}

static void JNICALL on_blocked(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object) {
    if (!waits_are_recorded)
        return;
    bool is_java;
    struct wait wait = monitors_describe(world_current_thread(&is_java));
    wait.class_name = lock_class_of(jni, object)->name;
    if (may_unmount(jni, thread)) {
        if (!roaming_begin(thread_java_id(jni, thread), &wait))
            (*jvmti)->SetThreadLocalStorage(jvmti, NULL, (void *)(uintptr_t)wait.since_ns);
        return;
    }
    int64_t *pinned_ns = pinned_since_ns();
    if (pinned_ns)
        *pinned_ns = wait.since_ns;
    waits_begin(&wait);
}

static void JNICALL on_entered(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object) {
    if (!may_unmount(jni, thread)) {
        waits_end(LOCK_MONITOR, &(struct wait_end){0});
        const int64_t *pinned_ns = pinned_since_ns();
        if (pinned_ns)
            pinning_report("monitor", "monitor enter", *pinned_ns);
        return;
    }
    struct wait wait = {LOCK_MONITOR};
    void *stored = NULL;
    (*jvmti)->GetThreadLocalStorage(jvmti, NULL, &stored);
    if (stored) {
        (*jvmti)->SetThreadLocalStorage(jvmti, NULL, NULL);
        wait.class_name = lock_class_of(jni, object)->name;
        wait.since_ns = (int64_t)max_u64((uintptr_t)stored, (uint64_t)monitors.began_ns);
    }
    roaming_end(thread_java_id(jni, thread), &wait);
}

/* The C library has two of these, and the JVM is linked with the same one as the agent. */
static int (*real_signal)(pthread_cond_t *) = pthread_cond_signal;

/* ObjectMonitor::exit calls it for the next in line, if that one is asleep. */
static int on_signal(pthread_cond_t *condition) {
    uintptr_t park_event = (uintptr_t)condition & -(uintptr_t)PARK_EVENT_BYTES;
    if (park_event == monitors.unblocker_event)
        roaming_release_monitor(monitors.layout.owner);
    else if (atomic_load_explicit(&waits_under_way[LOCK_MONITOR], memory_order_relaxed))
        waits_release_monitor(park_event);
    return real_signal(condition);
}

static bool is_jvm(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash && strcmp(slash, "/libjvm.so") == 0;
}

static struct imports wake_ups = {
    LIST(const struct import, IMPORT("pthread_cond_signal", real_signal, on_signal)),
    .wants_library = is_jvm};

static uintptr_t find_park_event(JNIEnv *jni) {
    jvmtiEnv *jvmti = monitors.jvmti;
    jint count = 0;
    jthread *threads = NULL;
    uintptr_t natives[THREADS_TO_COMPARE];
    size_t found = 0;
    if ((*jvmti)->GetAllThreads(jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return 0;
    (*jni)->EnsureLocalCapacity(jni, count + 16);
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; i < count; i++) {
        uintptr_t native = found < COUNT_OF(natives) ? world_java_thread(jni, threads[i]) : 0;
        if (native)
            natives[found++] = native;
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)threads);
    return monitor_find_park_event(natives, found, vmstructs_size_of(vm_structs(), "JavaThread"));
}

static bool prepare(const struct walk_world *world, struct error *err) {
    JNIEnv *jni = vm_jni();
    if (!monitor_layout_read(vm_structs(), world->vm.major_version, &monitors.layout))
        return error_set(err, ERR_UNSUPPORTED, "this JVM does not describe its monitors");
    jvmtiEnv *jvmti = vm_new_jvmti();
    jvmtiCapabilities wanted = {.can_generate_monitor_events = 1};
    if (!jvmti || (*jvmti)->AddCapabilities(jvmti, &wanted) != JVMTI_ERROR_NONE) {
        if (jvmti)
            (*jvmti)->DisposeEnvironment(jvmti);
        return error_set(err, ERR_UNSUPPORTED, "this JVM does not report waits for monitors");
    }
    jvmtiEventCallbacks callbacks = {.MonitorContendedEnter = on_blocked,
                                     .MonitorContendedEntered = on_entered};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    if (world->vm.major_version >= FIRST_JDK_TO_UNMOUNT) {
        /* VirtualThread itself would start a thread when it is initialised. */
        jclass class = (*jni)->FindClass(jni, "java/lang/BaseVirtualThread");
        (*jni)->ExceptionClear(jni);
        monitors.unmounting_thread = (*jni)->NewGlobalRef(jni, class);
        (*jni)->DeleteLocalRef(jni, class);
        const struct library *libjvm = &world->libraries.resident[LIBRARY_JVM];
        uintptr_t event =
            symbol_find_variable((const char *)libjvm->path, libjvm->base,
                                 "_ZN13ObjectMonitor27_vthread_unparker_ParkEventE", sizeof event);
        monitors.unblocker_event = event ? peek_word(event) : 0;
    }
    monitors.jvmti = jvmti;
    return true;
}

static void notify(jvmtiEventMode mode) {
    jvmtiEnv *jvmti = monitors.jvmti;
    /* In this order, a wait whose beginning is reported has its end reported too. */
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_MONITOR_CONTENDED_ENTER, NULL);
}

bool monitors_begin(const struct source_run *run, struct error *err) {
    if (!monitors.jvmti && !prepare(run->world, err))
        return false;
    if (!monitors.park_event_offset)
        monitors.park_event_offset = find_park_event(vm_jni());
    hooks_install(&wake_ups);
    if (!monitors.park_event_offset || wake_ups.foreign)
        quality_note(run->quality, "lock",
                     "the holders of monitors are not known: this JVM's wake-up calls cannot be "
                     "followed");
    if (monitors.unmounting_thread && !monitors.unblocker_event)
        quality_note(run->quality, "lock",
                     "the holders of monitors that virtual threads wait for are not known: "
                     "libjvm.so is stripped");
    monitors.began_ns = clock_now_ns();
    notify(JVMTI_ENABLE);
    return true;
}

void monitors_stop(void) {
    if (monitors.jvmti)
        notify(JVMTI_DISABLE);
}
