#include "agent/sources/alloc/slow_path.h"

#include "agent/recorder/gate.h"
#include "agent/sources/alloc/virtual_calls.h"
#include "agent/vm/vm.h"
#include "agent/vm/world.h"
#include "os/patch.h"

enum { WORD = 8, MAX_TRIES = 5, PAST_END_BYTES = 4096, MAX_HEADER_WORDS = 64 };

/* CollectedHeap::unsafe_max_tlab_alloc and CollectedHeap::mem_allocate. */
typedef size_t (*refill_function)(void *heap, uintptr_t thread);
typedef uintptr_t (*outside_function)(void *heap, size_t words, bool *gave_up);

struct slot {
    uintptr_t *at;
    uintptr_t original;
    bool is_hooked;
};

static struct slot refill, outside;
static const struct slow_path_hooks *_Atomic current;

static size_t on_refill(void *heap, uintptr_t thread) {
    size_t available = ((refill_function)refill.original)(heap, thread);
    struct gate_door *door = gate_enter();
    if (!door)
        return available;
    const struct slow_path_hooks *hooks = current;
    bool is_java;
    if (hooks && thread == world_current_thread(&is_java))
        available = hooks->before_refill(thread, available);
    gate_leave(door);
    return available;
}

static uintptr_t on_outside(void *heap, size_t words, bool *gave_up) {
    uintptr_t object = ((outside_function)outside.original)(heap, words, gave_up);
    struct gate_door *door = object ? gate_enter() : NULL;
    if (!door)
        return object;
    const struct slow_path_hooks *hooks = current;
    bool is_java;
    uintptr_t thread = world_current_thread(&is_java);
    if (hooks && is_java)
        hooks->after_outside(thread, object, words * WORD);
    gate_leave(door);
    return object;
}

/* Allocates an array that does not fit our TLAB. The limit on waste, which the JVM itself keeps
 * changing, decides whether that TLAB is given up. */
static void provoke(const struct allocator *heap, uintptr_t thread, uint64_t waste_limit) {
    JNIEnv *jni = vm_jni();
    uint64_t length = min_u64(allocator_tlab_free(heap, thread) + PAST_END_BYTES, INT32_MAX / 2);
    *(volatile uint64_t *)(thread + heap->tlab_waste_limit) = waste_limit;
    virtual_calls_watch(heap->heap);
    jbyteArray array = (*jni)->NewByteArray(jni, (jsize)length);
    struct virtual_calls calls = virtual_calls_end(heap->heap);
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, array);

    /* Only the first call with such an argument counts: a later one may find it left over. A try
     * in which the other path was taken says nothing. */
    for (size_t i = 0; i < calls.count; i++) {
        const struct virtual_call *call = &calls.items[i];
        struct slot *found = call->argument == thread                             ? &refill
                             : call->argument - length / WORD <= MAX_HEADER_WORDS ? &outside
                                                                                  : NULL;
        if (found && !found->at)
            *found = (struct slot){call->slot, *call->slot};
        if (found)
            return;
    }
}

bool slow_path_find(const struct allocator *heap, struct error *err) {
    bool is_java;
    uintptr_t thread = world_current_thread(&is_java);
    for (size_t tries = 0; is_java && tries < MAX_TRIES && !(refill.at && outside.at); tries++)
        provoke(heap, thread, refill.at || (tries == 0 && !outside.at) ? 0 : INT32_MAX);
    return (refill.at && outside.at && refill.at != outside.at) ||
           error_set(err, ERR_UNSUPPORTED, "this JVM allocates in a way that is not known");
}

static bool hook(struct slot *slot, uintptr_t replacement) {
    if (!slot->is_hooked) {
        slot->original = *slot->at;
        slot->is_hooked = patch_word(slot->at, replacement);
    }
    return slot->is_hooked;
}

/* One that somebody else has wrapped meanwhile stays, inert. */
static void unhook(struct slot *slot, uintptr_t replacement) {
    if (slot->is_hooked && *slot->at == replacement)
        slot->is_hooked = !patch_word(slot->at, slot->original);
}

bool slow_path_hook(const struct slow_path_hooks *hooks, struct error *err) {
    if (!hook(&outside, (uintptr_t)on_outside) || !hook(&refill, (uintptr_t)on_refill))
        return error_errno(err, "cannot hook the JVM's allocator");
    current = hooks;
    return true;
}

void slow_path_unhook(void) {
    current = NULL;
    unhook(&refill, (uintptr_t)on_refill);
    unhook(&outside, (uintptr_t)on_outside);
}
