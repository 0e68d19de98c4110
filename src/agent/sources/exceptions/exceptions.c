/* Counts exceptions as they are made, by a probe in the constructors of Throwable: JVMTI's own
 * event is not to be had after start-up, and slows every throw. */
#include "agent/probes/probes.h"
#include "agent/recorder/emit.h"
#include "agent/recorder/gate.h"
#include "agent/sources/exceptions/counters.h"
#include "agent/sources/exceptions/thrown.h"
#include "agent/vm/threads.h"
#include "agent/vm/vm.h"

#include <stdlib.h>

enum { USUAL_STACKS_PER_S = 100, WANTED_STACKS_PER_S = 2000 };

/* The gate is also open for recordings without this source. */
static atomic_bool is_running;

/* With slashes, from malloc; or NULL. */
static char *name_of(jclass class) {
    jvmtiEnv *jvmti = vm_jvmti();
    char *signature = NULL;
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    char *name = strndup(signature + 1, strlen(signature) - 2);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    return name;
}

static jint JNICALL enrol(JNIEnv *jni, jclass hook, jclass class, jlong key, jint hash) {
    (void)jni, (void)hook;
    char *name = is_running && !counters_are_full() ? name_of(class) : NULL;
    uint32_t slot = COUNTERS_OTHER;
    struct gate_door *door = gate_enter();
    if (door && is_running && name)
        slot = counters_enrol((uint64_t)key, (uint32_t)hash, name);
    else
        free(name);
    if (door)
        gate_leave(door);
    return (jint)slot;
}

static void JNICALL sample(JNIEnv *jni, jclass hook, jint slot, jint stripe) {
    (void)jni, (void)hook;
    struct gate_door *door = gate_enter();
    if (!door)
        return;
    if (is_running) {
        const struct thread_record *thread = threads_current();
        struct exception_note note = {slot, stripe,
                                      counters_has_drawn((uint32_t)slot, (uint32_t)stripe),
                                      (int64_t)counters_skipped((uint32_t)slot, (uint32_t)stripe)};
        if (!(thread && thread->is_own))
            counters_after_sample((uint32_t)slot, (uint32_t)stripe,
                                  !emit_from_java(&(struct emission){&EXCEPTION_NOTE, &note}),
                                  emit_backlog());
    }
    gate_leave(door);
}

/* No constructor of Throwable calls another. */
static const struct probe_set PROBES = {
    .hook_class = "Exceptions",
    .natives = LIST(const JNINativeMethod, {"enrol", "(Ljava/lang/Class;JI)I", (void *)enrol},
                    {"sample", "(II)V", (void *)sample}),
    .rows =
        LIST(const struct probe, {.class_name = "java/lang/Throwable",
                                  .method = "<init>",
                                  .hooks.entry = {"made", "(Ljava/lang/Object;)V", {HOOK_THIS}}}),
};

static bool check(const struct source_run *run, struct error *err) {
    return !run->plan->gentle ||
           error_set(err, ERR_UNSUPPORTED,
                     "counting exceptions changes the class Throwable, which --gentle forbids");
}

static void set_field(jclass class, const char *name, jlong value) {
    JNIEnv *jni = vm_jni();
    (*jni)->SetStaticLongField(jni, class, (*jni)->GetStaticFieldID(jni, class, name, "J"), value);
}

static bool start(const struct source_run *run, struct error *err) {
    struct vmstructs_field klass_offset;
    if (!vmstructs_field(vm_structs(), "java_lang_Class::_klass_offset", &klass_offset))
        return error_set(err, ERR_UNSUPPORTED, "this JVM does not describe its classes");
    bool is_wanted = plan_wants_detail(run->plan, SOURCE_ID_EXCEPTIONS);
    uintptr_t table = counters_open(is_wanted ? WANTED_STACKS_PER_S : USUAL_STACKS_PER_S, err);
    jclass hook = table ? probes_hook_class(&PROBES, err) : NULL;
    if (!hook || !thrown_start(run, err))
        return false;
    set_field(hook, "table", (jlong)table);
    set_field(hook, "klassOffset", peek_i32(klass_offset.place));
    return true;
}

static bool begin(const struct source_run *run, struct error *err) {
    bool omits = false;
    is_running = probes_add(&PROBES, err);
    if (is_running && vm_flag_get("OmitStackTraceInFastThrow", &omits) && omits)
        quality_note(run->quality, "exceptions",
                     "counted when made, not when thrown; in hot compiled code the JVM throws one "
                     "ready-made NullPointerException, ArithmeticException, ClassCastException or "
                     "array exception again and again, unseen, unless it runs with "
                     "-XX:-OmitStackTraceInFastThrow");
    else if (is_running)
        quality_note(run->quality, "exceptions",
                     "counted when made, so one that is thrown again and again counts once");
    return is_running;
}

static size_t tick(void) {
    counters_review(false);
    return thrown_memory_bytes();
}

static void release(void) {
    is_running = false;
    thrown_release();
    counters_clear();
}

const struct source SOURCE_EXCEPTIONS = {
    .id = SOURCE_ID_EXCEPTIONS,
    .needs_walker = true,
    .check = check,
    .start = start,
    .begin = begin,
    .on_sample = thrown_on_sample,
    .on_flush = thrown_on_flush,
    .tick = tick,
    .release = release,
};
