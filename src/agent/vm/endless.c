#include "agent/vm/endless.h"

#include "agent/vm/vm.h"
#include "classfile/bytecode.h"
#include "hotspot/method.h"
#include "os/clock.h"

#define PAUSE_NS (10 * NS_PER_MS)

enum { LOOKS = 6, NEAR_THE_TOP = 4, MAX_FRAMES = 128, LOCAL_REFERENCES = 16 };

static bool never_returns(jvmtiEnv *jvmti, jvmtiFrameInfo frame) {
    jint size = 0;
    unsigned char *data = NULL;
    (*jvmti)->GetBytecodes(jvmti, frame.method, &size, &data);
    struct bytes code = {data, (size_t)size};
    struct code_span loop = bytecode_loop_around(code, (uint32_t)frame.location);
    bool is_endless = loop.end > 0;
    struct bytecode one;
    for (uint32_t at = loop.start; is_endless && bytecode_read(code, at, &one); at += one.size)
        is_endless = !opcode_returns(one.opcode);
    (*jvmti)->Deallocate(jvmti, data);
    return is_endless;
}

static void secure(const struct hotspot_layout *vm, jvmtiEnv *jvmti, jvmtiFrameInfo frame) {
    /* In these JDKs a jmethodID points to its Method. */
    uintptr_t method = peek_word((uintptr_t)frame.method);
    jclass kept = NULL;
    if (!method_is_refused_only_for_loops(vm, method) ||
        (*jvmti)->GetMethodDeclaringClass(jvmti, frame.method, &kept) != JVMTI_ERROR_NONE)
        return;
    if (never_returns(jvmti, frame) && peek_word((uintptr_t)frame.method) == method)
        __atomic_fetch_or((uint32_t *)(method + vm->method_access.offset), METHOD_NOT_C2_COMPILABLE,
                          __ATOMIC_SEQ_CST);
    (*vm_jni())->DeleteLocalRef(vm_jni(), kept);
}

/* Returns whether a running thread is in an endless loop that is not marked, or just above one. */
static bool secure_all(const struct hotspot_layout *vm) {
    JNIEnv *jni = vm_jni();
    jvmtiEnv *jvmti = vm_jvmti();
    if ((*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_get_bytecodes = 1}) !=
            JVMTI_ERROR_NONE ||
        (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return false;
    jint count = 0;
    jvmtiStackInfo *stacks = NULL;
    bool is_undecided = false;
    (*jvmti)->GetAllStackTraces(jvmti, MAX_FRAMES, &stacks, &count);
    (*jni)->EnsureLocalCapacity(jni, count + LOCAL_REFERENCES);
    (*jni)->ExceptionClear(jni);
    for (jint thread = 0; stacks && thread < count; thread++) {
        const jvmtiStackInfo *stack = &stacks[thread];
        bool runs = stack->state & JVMTI_THREAD_STATE_RUNNABLE &&
                    !(stack->state & JVMTI_THREAD_STATE_IN_NATIVE);
        for (jint i = 0; i < stack->frame_count; i++) {
            jvmtiFrameInfo frame = stack->frame_buffer[i];
            secure(vm, jvmti, frame);
            is_undecided |= runs && i < NEAR_THE_TOP && never_returns(jvmti, frame) &&
                            !(vm_field_read(peek_word((uintptr_t)frame.method), vm->method_access) &
                              METHOD_NOT_C2_COMPILABLE);
        }
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)stacks);
    (*jni)->PopLocalFrame(jni, NULL);
    return is_undecided;
}

void endless_secure_loops(const struct walk_world *world) {
    if (world->vm.major_version < 17 && code_cache_census(&world->vm, UINT32_MAX).last_chances > 0)
        secure_all(&world->vm);
}

void endless_await_loops(const struct walk_world *world) {
    for (int look = 0; world->vm.major_version < 17 && look < LOOKS && secure_all(&world->vm);
         look++)
        clock_sleep_ns(PAUSE_NS << look);
}
