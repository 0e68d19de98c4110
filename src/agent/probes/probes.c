/* Finds the loaded classes to change or to restore, and retransforms them in one batch. */
#include "agent/probes/probes.h"

#include "agent/probes/frozen.h"
#include "agent/probes/hook_classes.h"
#include "agent/probes/loops.h"
#include "agent/probes/originals.h"
#include "agent/probes/staying.h"
#include "agent/probes/supertypes.h"
#include "agent/probes/transform.h"
#include "agent/vm/endless.h"
#include "agent/vm/natives.h"
#include "agent/vm/precision.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "os/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { LOCAL_REFERENCES = 256 };

static struct {
    jvmtiEnv *jvmti; /* Our own, so that its callback and its capabilities concern nothing else. */
    jclass gate;
    bool is_applied;
    bool has_news; /* Rows were added since. */
    /* Of the last batch. */
    bool may_hold_loops, has_left_loops;
    uint32_t discarded_methods;
} probes;

struct batch {
    JNIEnv *jni;
    struct probes_listener listener;
    jclass *classes;
    jint count;
    struct probes_cost cost;
};

static bool open_environment(struct error *err) {
    if (probes.jvmti)
        return true;
    jvmtiEnv *jvmti = vm_new_jvmti();
    jvmtiCapabilities wanted = {.can_retransform_classes = 1,
                                .can_redefine_classes = 1,
                                .can_get_bytecodes = 1,
                                .can_get_constant_pool = 1};
    if (!jvmti)
        return error_set(err, ERR_SYSTEM, "the JVM gives no further JVMTI environment");
    if ((*jvmti)->AddCapabilities(jvmti, &wanted) != JVMTI_ERROR_NONE) {
        (*jvmti)->DisposeEnvironment(jvmti);
        return error_set(err, ERR_UNSUPPORTED, "this JVM cannot retransform classes");
    }
    jvmtiEventCallbacks callbacks = {.ClassFileLoadHook = transform_class};
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    probes.jvmti = jvmti;
    return true;
}

static bool refused(JNIEnv *jni, const struct probe_set *set, const char *what, struct error *err) {
    (*jni)->ExceptionClear(jni);
    return error_set(err, ERR_SYSTEM, "the profiler's class %s cannot run in this JVM (%s)",
                     set->hook_class, what);
}

/* Asking for a method also initialises the class. */
static bool has_hook(JNIEnv *jni, jclass class, const struct hook_call *hook) {
    return !hook->name || (*jni)->GetStaticMethodID(jni, class, hook->name, hook->descriptor);
}

jclass probes_hook_class(const struct probe_set *set, struct error *err) {
    JNIEnv *jni = vm_jni();
    if (!open_environment(err) || !(probes.gate = hook_class_find("Gate", err)))
        return NULL;
    jclass class = hook_class_find(set->hook_class, err);
    bool ready = class && (has_hook(jni, probes.gate, &(struct hook_call){"isOpen", "()Z"}) ||
                           refused(jni, set, "its gate", err));
    if (ready && set->natives.count > 0 &&
        !natives_bind(class, set->natives.items, set->natives.count))
        ready = refused(jni, set, "its native methods", err);
    for (size_t i = 0; ready && i < set->rows.count; i++) {
        const struct method_hooks *hooks = &set->rows.items[i].hooks;
        ready = (has_hook(jni, class, &hooks->entry) && has_hook(jni, class, &hooks->exit)) ||
                refused(jni, set, hooks->entry.name ? hooks->entry.name : hooks->exit.name, err);
    }
    return ready ? class : NULL;
}

/* NULL on a JVM that the walker does not know. */
static const struct walk_world *known_world(void) {
    struct error ignored;
    return world_open(&ignored);
}

static bool has_working_loop(void) {
    JNIEnv *jni = vm_jni();
    jmethodID methods[LOOPS_MAX];
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return true;
    bool found = loops_find(jni, probes.jvmti, methods) > 0;
    (*jni)->PopLocalFrame(jni, NULL);
    return found;
}

static bool check_harmless(struct error *err) {
    const struct walk_world *world = known_world();
    struct precision_risk risk =
        world ? precision_risk_of_redefining(world) : (struct precision_risk){0};
    probes.discarded_methods = risk.discarded_methods;
    if (!risk.harm || (risk.only_for_loops && !has_working_loop()))
        return true;
    return error_set(err, ERR_UNSUPPORTED,
                     "changing any class would discard all compiled code, and %s; load the agent "
                     "at launch instead",
                     risk.harm);
}

bool probes_check_harmless(struct error *err) {
    return open_environment(err) && check_harmless(err);
}

bool probes_add(const struct probe_set *set, struct error *err) {
    bool added = frozen_frames_are_safe(err) && open_environment(err) &&
                 (transform_has_rows() || check_harmless(err)) && probes_hook_class(set, err) &&
                 transform_add(set, err);
    probes.has_news |= added;
    return added;
}

void probes_revisit(void) {
    probes.has_news = true;
}

static void listen_to_loading(bool enabled) {
    (*probes.jvmti)
        ->SetEventNotificationMode(probes.jvmti, enabled ? JVMTI_ENABLE : JVMTI_DISABLE,
                                   JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
}

static void release(void *memory) {
    (*probes.jvmti)->Deallocate(probes.jvmti, memory);
}

static void leave_alone(const struct batch *batch, jclass class, const char *why) {
    char *name = class_name_of(probes.jvmti, class);
    if (!name)
        return;
    transform_set_changed(name, true);
    staying_forget(name);
    if (!transform_has_rows() ||
        !transform_tell_refusal(batch->jni, probes.jvmti, class, name, why)) {
        for (char *slash = name; (slash = strchr(slash, '/'));)
            *slash = '.';
        char text[1024];
        snprintf(text, sizeof text,
                 transform_has_rows() ? "%s has no probes, because %s"
                                      : "%s keeps its probes, switched off, because %s",
                 name, why);
        batch->listener.on_warning(batch->listener.context, text);
    }
    release(name);
}

/* As global references: under -Xcheck:jni, JDK 8 and 11 count the local ones at every call. */
static jint list_classes(JNIEnv *jni, jclass **classes) {
    jint count = 0;
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        (*jni)->ExceptionClear(jni);
        return 0;
    }
    (*probes.jvmti)->GetLoadedClasses(probes.jvmti, &count, classes);
    (*jni)->EnsureLocalCapacity(jni, count + 16);
    (*jni)->ExceptionClear(jni);
    for (jint i = 0; i < count; i++)
        (*classes)[i] = (*jni)->NewGlobalRef(jni, (*classes)[i]);
    (*jni)->PopLocalFrame(jni, NULL);
    (*jni)->EnsureLocalCapacity(jni, count + 16);
    (*jni)->ExceptionClear(jni);
    return count;
}

/* Those that a row wants, and those that have hooks in them. */
static void gather(struct batch *batch) {
    jvmtiEnv *jvmti = probes.jvmti;
    jint loaded = list_classes(batch->jni, &batch->classes);
    for (jint i = 0; i < loaded; i++) {
        jclass class = batch->classes[i];
        char *name = class_name_of(jvmti, class);
        jboolean modifiable = false;
        jint status = 0;
        bool named = true;
        bool wanted = name && transform_was_changed(name, &named);
        wanted |= name && transform_wants(batch->jni, jvmti, class, name, &named);
        if (wanted) {
            (*jvmti)->IsModifiableClass(jvmti, class, &modifiable);
            (*jvmti)->GetClassStatus(jvmti, class, &status);
        }
        /* A hidden class's name has a dot, or on JDK 8 a number, after its last slash. */
        const char *last = wanted ? strrchr(name, '/') : NULL;
        bool is_hidden = last && (strchr(last, '.') || (last[1] >= '0' && last[1] <= '9'));
        if (modifiable && !is_hidden && !(status & JVMTI_CLASS_STATUS_ERROR) &&
            !staying_spares(batch->jni, jvmti, class, name)) {
            batch->classes[batch->count++] = (*batch->jni)->NewLocalRef(batch->jni, class);
            probes.may_hold_loops |= !named;
        }
        (*batch->jni)->DeleteGlobalRef(batch->jni, class);
        release(name);
    }
}

static void mark_restored(const struct batch *batch) {
    for (jint i = 0; i < batch->count; i++) {
        char *name = class_name_of(probes.jvmti, batch->classes[i]);
        if (name)
            transform_set_changed(name, false);
        release(name);
    }
}

static void spare_loops(struct batch *batch) {
    jmethodID methods[LOOPS_MAX];
    for (size_t left = loops_find(batch->jni, probes.jvmti, methods); left > 0; left--) {
        jclass class = NULL;
        char *name = NULL;
        (*probes.jvmti)->GetMethodDeclaringClass(probes.jvmti, methods[left - 1], &class);
        (*probes.jvmti)->GetMethodName(probes.jvmti, methods[left - 1], &name, NULL, NULL);
        for (jint i = 0; name && i < batch->count; i++) {
            if (!(*batch->jni)->IsSameObject(batch->jni, class, batch->classes[i]))
                continue;
            char why[512];
            snprintf(why, sizeof why,
                     "a thread is in a long-running loop in its method %s, which would stay slow "
                     "for good if the class were changed now",
                     name);
            leave_alone(batch, class, why);
            probes.has_left_loops = true;
            batch->classes[i] = batch->classes[--batch->count];
        }
        release(name);
    }
}

/* One class that the JVM refuses fails the whole call, as when it cannot be linked. */
static void retransform(struct batch *batch, jclass *classes, jint count) {
    int64_t start_ns = clock_now_ns();
    jvmtiError status = originals_retransform(batch->jni, probes.jvmti, count, classes);
    batch->cost.time_ns += clock_now_ns() - start_ns;
    if (status == JVMTI_ERROR_NONE) {
        batch->cost.classes += (uint32_t)count;
    } else if (count == 1) {
        char why[64];
        snprintf(why, sizeof why, "the JVM refused to change it (JVMTI error %d)", status);
        leave_alone(batch, classes[0], why);
    } else if (vm_is_alive()) {
        retransform(batch, classes, count / 2);
        retransform(batch, classes + count / 2, count - count / 2);
    }
}

static struct probes_cost run_batch(struct probes_listener listener) {
    struct batch batch = {vm_jni(), listener};
    if ((*batch.jni)->PushLocalFrame(batch.jni, LOCAL_REFERENCES) != JNI_OK) {
        (*batch.jni)->ExceptionClear(batch.jni);
        return batch.cost;
    }
    probes.may_hold_loops = probes.has_left_loops = false;
    gather(&batch);
    struct error danger;
    if (!frozen_frames_are_safe(&danger)) { /* Probes that stay are off once the gate is shut. */
        if (transform_has_rows())
            listener.on_warning(listener.context, danger.message);
        batch.count = 0;
    }
    mark_restored(&batch);
    if (probes.may_hold_loops && !vm_is_starting())
        spare_loops(&batch);
    if (known_world())
        endless_secure_loops(known_world());
    if (batch.classes) { /* There is room: the gate is among the loaded classes. */
        batch.classes[batch.count++] = probes.gate;
        retransform(&batch, batch.classes, batch.count);
    }
    release(batch.classes);
    (*batch.jni)->PopLocalFrame(batch.jni, NULL);
    return batch.cost;
}

struct probes_cost probes_apply(struct probes_listener listener) {
    if (!probes.has_news || !transform_has_rows())
        return (struct probes_cost){0};
    probes.has_news = false;
    probes.is_applied = true;
    hook_classes_set_inlined(probes.jvmti, false);
    listen_to_loading(true);
    struct probes_cost cost = run_batch(listener);
    precision_note_redefinition();
    cost.discarded_methods = probes.discarded_methods;
    return cost;
}

void probes_remove(struct probes_listener listener) {
    transform_forget_rows();
    if (probes.is_applied && vm_is_alive()) {
        /* From JDK 20, a retransformation that no agent listens to frees the class's original
         * file, which another agent's may be waiting to read (JvmtiEnv::RetransformClasses). */
        run_batch(listener);
        listen_to_loading(false);
        hook_classes_set_inlined(probes.jvmti, probes.has_left_loops);
        /* Older JDKs do not compile a loop again for the sake of what it calls without inlining. */
        if (probes.has_left_loops && known_world() && known_world()->vm.major_version < 17)
            precision_discard_if_safe(known_world());
        if (probes.may_hold_loops && known_world())
            endless_await_loops(known_world());
    }
    probes.is_applied = false;
}
