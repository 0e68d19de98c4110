#include "agent/vm/vm.h"

#include "agent/vm/precision.h"
#include "agent/vm/world.h"
#include "symbols/library.h"

#include <dlfcn.h>
#include <stdatomic.h>

static struct {
    JavaVM *java_vm;
    jvmtiEnv *jvmti;
    struct vmstructs structs;
    const struct vm_lifecycle *lifecycle;
    const struct vm_thread_watcher *_Atomic watcher;
    atomic_bool starting;
    atomic_bool dying;
} vm;

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti, (void)jni, (void)thread;
    vm.starting = true;
    vm.lifecycle->on_ready();
    vm.starting = false;
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti, (void)jni;
    vm.dying = true;
    vm.lifecycle->on_death();
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    const struct vm_thread_watcher *watcher = vm.watcher;
    if (watcher)
        watcher->on_start(jni, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    const struct vm_thread_watcher *watcher = vm.watcher;
    if (watcher)
        watcher->on_end(jni, thread);
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *start, jint size) {
    (void)jvmti;
    world_add_stub(name, (uintptr_t)start, (size_t)size);
}

static void notify(jvmtiEvent event, bool enabled) {
    (*vm.jvmti)->SetEventNotificationMode(vm.jvmti, enabled ? JVMTI_ENABLE : JVMTI_DISABLE, event,
                                          NULL);
}

bool vm_init(JavaVM *java_vm, bool at_launch, const struct vm_lifecycle *lifecycle,
             struct error *err) {
    jint status = (*java_vm)->GetEnv(java_vm, (void **)&vm.jvmti, JVMTI_VERSION_1_2);
    if (status != JNI_OK)
        return error_set(err, ERR_UNSUPPORTED,
                         "this JVM offers no JVMTI (error %d); use a full JVM, not a minimal one",
                         status);
    vm.java_vm = java_vm;
    vm.lifecycle = lifecycle;

    Dl_info library;
    if (dladdr((void *)vm_library_address(), &library))
        vm.structs.libjvm = libraries_open_loaded(library.dli_fname);

    jvmtiEventCallbacks callbacks = {
        .VMInit = on_vm_init,
        .VMDeath = on_vm_death,
        .ThreadStart = on_thread_start,
        .ThreadEnd = on_thread_end,
        .DynamicCodeGenerated = on_stub,
    };
    (*vm.jvmti)->SetEventCallbacks(vm.jvmti, &callbacks, sizeof callbacks);
    notify(JVMTI_EVENT_VM_INIT, at_launch);
    notify(JVMTI_EVENT_VM_DEATH, true);
    if (at_launch)
        precision_at_launch();
    return true;
}

bool vm_thread_enter(const char *name, struct error *err) {
    JNIEnv *jni;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_6, .name = (char *)name};
    jint status = (*vm.java_vm)->AttachCurrentThreadAsDaemon(vm.java_vm, (void **)&jni, &arguments);
    return status == JNI_OK ||
           error_set(err, ERR_SYSTEM,
                     "the JVM refused the profiler's thread (error %d); it may be exiting or out "
                     "of memory",
                     status);
}

void vm_thread_leave(void) {
    (*vm.java_vm)->DetachCurrentThread(vm.java_vm);
}

bool vm_flag_get(const char *name, bool *value) {
    const bool *flag = vmstructs_flag(vm.structs, name);
    if (flag)
        *value = *flag;
    return flag != NULL;
}

void vm_watch_threads(const struct vm_thread_watcher *watcher) {
    if (!vm_exists())
        return;
    vm.watcher = watcher;
    notify(JVMTI_EVENT_THREAD_END, watcher != NULL);
    notify(JVMTI_EVENT_THREAD_START, watcher != NULL);
}

void vm_report_stubs(void) {
    notify(JVMTI_EVENT_DYNAMIC_CODE_GENERATED, true);
    (*vm.jvmti)->GenerateEvents(vm.jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
}

bool vm_exists(void) {
    return vm.java_vm != NULL;
}

bool vm_is_starting(void) {
    return vm.starting;
}

bool vm_is_alive(void) {
    return !vm.dying;
}

struct vmstructs vm_structs(void) {
    return vm.structs;
}

uintptr_t vm_library_address(void) {
    return vm_exists() ? (uintptr_t)(*vm.jvmti)->GetVersionNumber : 0;
}

jvmtiEnv *vm_jvmti(void) {
    return vm.jvmti;
}

jvmtiEnv *vm_new_jvmti(void) {
    jvmtiEnv *jvmti = NULL;
    jint status = (*vm.java_vm)->GetEnv(vm.java_vm, (void **)&jvmti, JVMTI_VERSION_1_2);
    return status == JNI_OK ? jvmti : NULL;
}

JNIEnv *vm_jni(void) {
    JNIEnv *jni = NULL;
    return vm_exists() &&
                   (*vm.java_vm)->GetEnv(vm.java_vm, (void **)&jni, JNI_VERSION_1_6) == JNI_OK
               ? jni
               : NULL;
}

jweak vm_weak_reference(JNIEnv *jni, jobject object) {
    jweak reference = (*jni)->NewWeakGlobalRef(jni, object);
    if (object && !reference)
        (*jni)->ExceptionClear(jni);
    return reference;
}
