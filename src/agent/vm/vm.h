/* The agent's hold on the JVM: one JVMTI environment, and the VM's birth and death. */
#ifndef IJEN_AGENT_VM_VM_H
#define IJEN_AGENT_VM_VM_H

#include "base/error.h"
#include "hotspot/vmstructs.h"

#include <jvmti.h>

struct vm_lifecycle {
    /* The VM can now run Java code. Called on its main thread, before main(), and only when the
     * agent was loaded at launch. */
    void (*on_ready)(void);
    /* The VM is about to exit, and waits for this to return. JVMTI still works meanwhile. */
    void (*on_death)(void);
};

/* Once, from Agent_OnLoad or the first Agent_OnAttach. `lifecycle` must outlive the process. */
MUST_CHECK bool vm_init(JavaVM *java_vm, bool at_launch, const struct vm_lifecycle *lifecycle,
                        struct error *err);

/* Makes the calling thread a daemon thread of the running JVM, until vm_thread_leave. */
MUST_CHECK bool vm_thread_enter(const char *name, struct error *err);
void vm_thread_leave(void);

/* Reads one of the JVM's -XX:+Name flags. False when it has no such flag. */
MUST_CHECK bool vm_flag_get(const char *name, bool *value);

struct vm_thread_watcher {
    /* Both are called on the platform thread concerned. */
    void (*on_start)(JNIEnv *jni, jthread thread);
    void (*on_end)(JNIEnv *jni, jthread thread);
};

/* NULL ends the watch. A call that was already under way may still arrive afterwards. */
void vm_watch_threads(const struct vm_thread_watcher *watcher);

/* Tells world_add_stub of all the stubs that the JVM has generated, and of later ones. */
void vm_report_stubs(void);

/* False in a program without a JVM (agent/alone/alone.h). vm_jvmti and vm_jni then give NULL, and
 * vm_library_address 0. */
SIGNAL_SAFE bool vm_exists(void);

/* True during on_ready, when none of the application has run. */
bool vm_is_starting(void);

/* False from the moment the VM begins to exit. Long waits should then give up. */
bool vm_is_alive(void);

struct vmstructs vm_structs(void);

/* An address within libjvm. */
uintptr_t vm_library_address(void);

jvmtiEnv *vm_jvmti(void);

/* A further environment, with capabilities and callbacks of its own. NULL when the JVM refuses.
 * Make it once and keep it: a callback may be under way at any time. */
jvmtiEnv *vm_new_jvmti(void);

/* The calling thread's environment, or NULL when the JVM does not know the thread. */
JNIEnv *vm_jni(void);

/* NewWeakGlobalRef for an application's thread, which must not be left its OutOfMemoryError: a
 * thread that is starting would never run. NULL without memory. */
jweak vm_weak_reference(JNIEnv *jni, jobject object);

#endif
