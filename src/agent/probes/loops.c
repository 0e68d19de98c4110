#include "agent/probes/loops.h"

#include "agent/probes/hook_classes.h"
#include "agent/probes/supertypes.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "classfile/bytecode.h"
#include "hotspot/code_cache.h"
#include "hotspot/method.h"
#include "os/clock.h"

#define PAUSE_NS (2 * NS_PER_MS)

enum {
    ROUNDS = 24,
    QUIET_ROUNDS = 4, /* It ends early when this many have found no thread at work. */
    /* A thread must be seen in a loop twice, or in most rounds if that calls a method with a loop.
     */
    CLEAR_SIGN = 9,
    WEAK_SIGN = 1,
    ENOUGH_SIGNS = 2 * CLEAR_SIGN,
    MAX_SUSPECTS = 256,
    MAX_THREADS_A_ROUND = 64,
    MAX_FRAMES = 128,
    MAX_HELPERS = 3, /* Methods without a loop above the one that has it. */
    TINY_BYTES = 20, /* Too short to hold a loop. */
    CALL_LEVELS = 3,
    VIRTUAL_THREADS_CAPABILITY = 44, /* Its bit in jvmtiCapabilities, since JDK 19. */
};

struct search {
    JNIEnv *jni;
    jvmtiEnv *jvmti;
    const struct hotspot_layout *vm; /* NULL on a JVM that the walker does not know. */
    jfieldID native_thread;
    struct vmstructs_field entry_bci;
    jvmtiExtensionFunction mounted_on;
    bool counted_loops_poll;
    size_t count;
    struct suspect {
        jthread thread;
        jmethodID method;
        uint32_t signs;
    } suspects[MAX_SUSPECTS];
};

static void release(const struct search *search, const void *memory) {
    (*search->jvmti)->Deallocate(search->jvmti, (unsigned char *)memory);
}

/* Empty for a native method. */
static struct bytes code_of(const struct search *search, jmethodID method) {
    jint size = 0;
    unsigned char *data = NULL;
    (*search->jvmti)->GetBytecodes(search->jvmti, method, &size, &data);
    return (struct bytes){data, (size_t)size};
}

static bool is_in_loop(const struct search *search, jvmtiFrameInfo frame) {
    struct bytes code = code_of(search, frame.method);
    bool found = bytecode_loop_around(code, (uint32_t)frame.location).end > 0;
    release(search, code.data);
    return found;
}

static bool class_starts_with(const struct search *search, jmethodID method, const char *prefix) {
    jclass class = NULL;
    (*search->jvmti)->GetMethodDeclaringClass(search->jvmti, method, &class);
    char *name = class_name_of(search->jvmti, class);
    bool starts = name && text_starts_with(name, prefix);
    release(search, name);
    (*search->jni)->DeleteLocalRef(search->jni, class);
    return starts;
}

/* Whether the instructions call a method of the same class that has a loop, or that calls one. */
static bool calls_a_loop(const struct search *search, jclass class, const struct class_pool *pool,
                         struct bytes code, struct code_span span, int levels) {
    char *own = class_name_of(search->jvmti, class);
    bool found = false;
    struct bytecode one;
    for (uint32_t at = span.start; own && !found && at < span.end && bytecode_read(code, at, &one);
         at += one.size) {
        if (one.opcode < OP_INVOKEVIRTUAL || one.opcode > OP_INVOKESTATIC)
            continue;
        struct class_member callee = class_pool_method(pool, bytecode_operand(&one));
        jint count = 0;
        jmethodID *methods = NULL;
        if (bytes_are(callee.owner, own))
            (*search->jvmti)->GetClassMethods(search->jvmti, class, &count, &methods);
        for (jint i = 0; i < count && !found; i++) {
            char *name = NULL;
            (*search->jvmti)->GetMethodName(search->jvmti, methods[i], &name, NULL, NULL);
            if (name && bytes_are(callee.name, name)) {
                struct bytes inner = code_of(search, methods[i]);
                found = bytecode_has_loop(inner) ||
                        (levels > 1 && calls_a_loop(search, class, pool, inner,
                                                    (struct code_span){0, inner.size}, levels - 1));
                release(search, inner.data);
            }
            release(search, name);
        }
        release(search, methods);
    }
    release(search, own);
    return found;
}

/* Where counted loops have no safepoint poll, a thread seems to be in the caller of an inlined one.
 * Only the code can then tell that the work is done by a method that would be compiled anew. */
static bool hands_work_on(const struct search *search, jvmtiFrameInfo frame) {
    jclass class = NULL;
    jint count = 0;
    jint size = 0;
    unsigned char *entries = NULL;
    (*search->jvmti)->GetMethodDeclaringClass(search->jvmti, frame.method, &class);
    (*search->jvmti)->GetConstantPool(search->jvmti, class, &count, &size, &entries);
    struct cursor in = cursor_at((struct bytes){entries, (size_t)size}, 0);
    struct class_pool pool;
    struct error ignored;
    bool found = false;
    if (entries && class_pool_parse(&in, (uint32_t)count, &pool, &ignored)) {
        struct bytes code = code_of(search, frame.method);
        found = calls_a_loop(search, class, &pool, code,
                             bytecode_loop_around(code, (uint32_t)frame.location), CALL_LEVELS);
        release(search, code.data);
        class_pool_free(&pool);
    }
    release(search, entries);
    (*search->jni)->DeleteLocalRef(search->jni, class);
    return found;
}

enum poll { POLL_ELSEWHERE, POLL_IN_HELPER, POLL_IN_METHOD, POLL_IN_RUNNING_LOOP };

/* Which compiled code the thread stopped in, when its stack was just taken. Code that was made for
 * a loop already running (OSR) shows a frame that has lived long. */
static enum poll last_poll(const struct search *search, jthread carrier, jmethodID looping) {
    const struct hotspot_layout *vm = search->vm;
    if (!vm)
        return POLL_IN_METHOD;
    jlong thread = (*search->jni)->GetLongField(search->jni, carrier, search->native_thread);
    struct blob blob;
    struct method method;
    if (!code_cache_find(vm, vm_field_read((uintptr_t)thread, vm->thread_poll_pc), &blob) ||
        !blob.is_nmethod ||
        !method_read(vm, vm_field_read(blob.address, vm->nmethod_method), &method))
        return POLL_IN_METHOD; /* It has not stopped in compiled code yet. */
    char *name = NULL;
    (*search->jvmti)->GetMethodName(search->jvmti, looping, &name, NULL, NULL);
    struct peek_text compiled = method_name(vm, &method);
    bool is_same =
        name && compiled.size == strlen(name) && peek_starts_with(compiled.address, name);
    release(search, name);
    if (is_same)
        return search->entry_bci.place &&
                       (int32_t)peek_u32(blob.address + search->entry_bci.place) >= 0
                   ? POLL_IN_RUNNING_LOOP
                   : POLL_IN_METHOD;
    return method.code_size <= TINY_BYTES ||
                   peek_starts_with(method_class_name(vm, &method).address, HOOK_CLASS_PREFIX)
               ? POLL_IN_HELPER
               : POLL_ELSEWHERE;
}

/* The frame whose loop the thread is working in, or -1. */
static jint find_working_frame(const struct search *search, const jvmtiFrameInfo *frames,
                               jint count, bool *in_hook) {
    jint at = 0;
    while (at < count && class_starts_with(search, frames[at].method, HOOK_CLASS_PREFIX))
        at++;
    *in_hook = at > 0;
    for (jint last = at + MAX_HELPERS; at < count && at <= last; at++) {
        if (is_in_loop(search, frames[at]))
            return at;
        struct bytes code = code_of(search, frames[at].method);
        bool is_helper = code.size > 0 && !bytecode_has_loop(code);
        release(search, code.data);
        if (!is_helper)
            break;
    }
    return -1;
}

static void suspect(struct search *search, jthread thread, jmethodID method, uint32_t sign) {
    size_t at = 0;
    while (at < search->count &&
           (search->suspects[at].method != method || search->suspects[at].thread != thread))
        at++;
    if (at == search->count && at < MAX_SUSPECTS) {
        jclass kept;
        (*search->jvmti)->GetMethodDeclaringClass(search->jvmti, method, &kept);
        search->suspects[search->count++] = (struct suspect){thread, method};
    }
    if (at < MAX_SUSPECTS)
        search->suspects[at].signs += sign;
}

/* Returns whether the thread was at work. */
static bool watch(struct search *search, jthread carrier) {
    jvmtiEnv *jvmti = search->jvmti;
    jthread mounted = NULL;
    if (search->mounted_on)
        search->mounted_on(jvmti, carrier, &mounted);
    jthread thread = mounted ? mounted : carrier;
    jint state = 0;
    jint count = 0;
    jvmtiFrameInfo frames[MAX_FRAMES];
    /* A thread that is busy in our hooks is in and out of native code all the time. */
    for (int tries = 0; tries == 0 || (tries < 8 && state & JVMTI_THREAD_STATE_IN_NATIVE); tries++)
        (*jvmti)->GetThreadState(jvmti, thread, &state);
    if ((state & JVMTI_THREAD_STATE_RUNNABLE) && !(state & JVMTI_THREAD_STATE_IN_NATIVE))
        (*jvmti)->GetStackTrace(jvmti, thread, 0, MAX_FRAMES, frames, &count);
    (*search->jni)->DeleteLocalRef(search->jni, mounted);
    bool in_hook;
    jint at = count < MAX_FRAMES ? find_working_frame(search, frames, count, &in_hook) : -1;
    if (at < 0)
        return count > 0;
    enum poll poll = last_poll(search, carrier, frames[at].method);
    if (in_hook && poll == POLL_ELSEWHERE)
        poll = POLL_IN_HELPER;
    bool is_stranded = poll != POLL_ELSEWHERE;
    /* Without that sign, a frame has lived long when nothing below it would call it again. */
    for (jint i = at + 1; i < count && is_stranded && poll != POLL_IN_RUNNING_LOOP; i++)
        is_stranded =
            !is_in_loop(search, frames[i]) ||
            (poll == POLL_IN_HELPER && class_starts_with(search, frames[i].method, "java/"));
    if (is_stranded && (in_hook || !hands_work_on(search, frames[at])))
        suspect(search, carrier, frames[at].method, CLEAR_SIGN);
    else if (is_stranded && search->counted_loops_poll)
        suspect(search, carrier, frames[at].method, WEAK_SIGN);
    return true;
}

static jvmtiExtensionFunction find_extension(const struct search *search, const char *id) {
    jint count = 0;
    jvmtiExtensionFunctionInfo *all = NULL;
    jvmtiExtensionFunction found = NULL;
    (*search->jvmti)->GetExtensionFunctions(search->jvmti, &count, &all);
    for (jint i = 0; i < count; i++) {
        if (strcmp(all[i].id, id) == 0)
            found = all[i].func;
        for (jint parameter = 0; parameter < all[i].param_count; parameter++)
            release(search, all[i].params[parameter].name);
        release(search, all[i].id);
        release(search, all[i].short_description);
        release(search, all[i].params);
        release(search, all[i].errors);
    }
    release(search, all);
    return found;
}

static void prepare(struct search *search, jthread any_thread, jvmtiCapabilities *borrowed) {
    JNIEnv *jni = search->jni;
    struct error ignored;
    const struct walk_world *world = world_open(&ignored);
    search->native_thread =
        (*jni)->GetFieldID(jni, (*jni)->GetObjectClass(jni, any_thread), "eetop", "J");
    (*jni)->ExceptionClear(jni);
    search->vm = world && search->native_thread ? &world->vm : NULL;
    if (!vmstructs_field(vm_structs(), "nmethod::_entry_bci", &search->entry_bci))
        search->entry_bci.place = 0;
    if (!vm_flag_get("UseCountedLoopSafepoints", &search->counted_loops_poll))
        search->counted_loops_poll = false;
    search->mounted_on = find_extension(search, "com.sun.hotspot.functions.GetVirtualThread");
    if (search->mounted_on)
        ((uint8_t *)borrowed)[VIRTUAL_THREADS_CAPABILITY / 8] = 1 << VIRTUAL_THREADS_CAPABILITY % 8;
    if ((*search->jvmti)->AddCapabilities(search->jvmti, borrowed) != JVMTI_ERROR_NONE)
        search->mounted_on = NULL;
}

size_t loops_find(JNIEnv *jni, jvmtiEnv *jvmti, jmethodID methods[LOOPS_MAX]) {
    struct search search = {jni, jvmti};
    jint count = 0;
    jthread *threads = NULL;
    jthread self = NULL;
    (*jvmti)->GetCurrentThread(jvmti, &self);
    if (!self || (*jvmti)->GetAllThreads(jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return 0;
    (*jni)->EnsureLocalCapacity(jni, count + MAX_SUSPECTS + 16);
    (*jni)->ExceptionClear(jni);
    jvmtiCapabilities borrowed = {0};
    prepare(&search, self, &borrowed);
    jint next = 0;
    bool any_at_work = false;
    for (int round = 0; round < ROUNDS && (any_at_work || round < QUIET_ROUNDS) && vm_is_alive();
         round++) {
        for (jint seen = 0, busy = 0; seen < count && busy < MAX_THREADS_A_ROUND; seen++) {
            busy += watch(&search, threads[next]);
            next = (next + 1) % count;
            any_at_work |= busy > 0;
        }
        clock_sleep_ns(PAUSE_NS);
    }
    (*jvmti)->RelinquishCapabilities(jvmti, &borrowed);
    release(&search, threads);
    size_t found = 0;
    for (size_t i = 0; i < search.count; i++) {
        size_t at = 0;
        while (at < found && methods[at] != search.suspects[i].method)
            at++;
        if (at == found && found < LOOPS_MAX && search.suspects[i].signs >= ENOUGH_SIGNS)
            methods[found++] = search.suspects[i].method;
    }
    return found;
}
