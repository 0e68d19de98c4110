#include "agent/sources/lock/holds.h"

#include "agent/recorder/emit.h"
#include "agent/vm/world.h"
#include "os/thread.h"

enum {
    WHOLE_STACKS_PER_SECOND = 500,
    UNKNOWN_STACKS_PER_SECOND = 2000,
    TOP_FRAMES = 24, /* Up to half of them are the JVM's or the JDK's way out of the lock. */
};

void holds_init(struct holds *holds, const struct walk_world *world) {
    holds->world = world;
    holds->all.per_second = WHOLE_STACKS_PER_SECOND;
    holds->unknown.per_second = UNKNOWN_STACKS_PER_SECOND;
}

uint32_t holds_new_serial(struct holds *holds) {
    uint32_t serial = ++holds->serial;
    return serial ? serial : ++holds->serial;
}

/* Compiled code leaves a monitor without telling the JVM where its frame is. */
static bool has_anchor(enum lock_kind kind) {
    return kind == LOCK_PARK;
}

/* 0 when there is no lane to walk in. */
static uint64_t hash_of_top(const struct holds *holds, enum lock_kind kind, struct position call) {
    struct draft draft;
    if (!draft_begin(&draft))
        return 0;
    bool is_java;
    uintptr_t vm_thread = world_current_thread(&is_java);
    struct walk_thread thread = {is_java ? vm_thread : 0};
    struct stack *stack = &draft.stack;
    stack->capacity = (uint32_t)min_u64(stack->capacity, TOP_FRAMES);
    if (has_anchor(kind))
        walk_java_stack(holds->world, thread, stack);
    else
        walk_stack_from_call(holds->world, call, thread, stack);
    /* A new thread may get the stack of one that has ended. */
    uint64_t whose = hash_mix(call.sp, (uint64_t)thread_id_of(pthread_self()));
    uint64_t hash = hash_bytes(hash_mix(whose, (uintptr_t)stack->sites), stack->ids,
                               stack->count * sizeof *stack->ids);
    draft_abandon(&draft);
    return hash;
}

static uint32_t send(struct holds *holds, enum lock_kind kind, int64_t now_ns) {
    struct hold_note note = {holds_new_serial(holds)};
    struct emission event = {&HOLD_NOTE, &note, now_ns};
    bool is_sent = has_anchor(kind) ? emit_from_java(&event) : emit_from_native(&event);
    return is_sent ? (uint32_t)note.serial : 0;
}

NOINLINE uint32_t holds_note(struct holds *holds, struct hold_turns *turns, enum lock_kind kind,
                             int64_t length_ns, int64_t now_ns) {
    if (throttle_draw(&holds->all, &turns->all, length_ns, now_ns))
        return send(holds, kind, now_ns);
    uint64_t hash = hash_of_top(holds, kind, ARCH_CALLER_POSITION());
    _Atomic uint64_t *place = &holds->remembered[hash % HOLDS_REMEMBERED];
    uint64_t known = *place;
    if (hash && known >> 32 == hash >> 32 && holds->serial - (uint32_t)known < JOINING_HOLDS / 2)
        return (uint32_t)known;
    uint32_t serial = hash && throttle_draw(&holds->unknown, &turns->unknown, length_ns, now_ns)
                          ? send(holds, kind, now_ns)
                          : 0;
    if (serial)
        *place = hash >> 32 << 32 | serial;
    return serial;
}
