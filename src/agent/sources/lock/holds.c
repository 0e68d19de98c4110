#include "agent/sources/lock/holds.h"

#include "agent/recorder/emit.h"
#include "agent/sources/lock/throttle.h"
#include "agent/sources/poke.h"
#include "agent/vm/threads.h"
#include "agent/vm/world.h"
#include "os/thread.h"

enum {
    WHOLE_STACKS_PER_SECOND = 500,
    UNKNOWN_STACKS_PER_SECOND = 2000,
    REMEMBERED = 4096,
    TOP_FRAMES = 24, /* Up to half of them are the JVM's or the JDK's way out of the lock. */
};

static struct {
    const struct walk_world *world;
    bool can_poke;
    struct throttle all, unknown;
    _Alignas(64) _Atomic uint32_t serial;
    /* By the thread and the top of its stack: a part of their hash, above the serial. */
    _Alignas(64) _Atomic uint64_t remembered[REMEMBERED];
    /* By a thread's index: the serial that it was poked for. */
    _Atomic uint32_t asked[THREADS_MAX];
} holds;

static void holds_on_poke(struct thread_record *thread, const ucontext_t *context) {
    struct hold_note note = {holds.asked[thread->index]};
    if (note.serial)
        emit_from_signal(&(struct emission){&HOLD_NOTE, &note}, context);
    holds.asked[thread->index] = 0;
}

void holds_start(const struct walk_world *world) {
    struct error unused; /* A running holder is then named without its stack. */
    holds.world = world;
    holds.can_poke = poke_listen(POKE_LOCK, holds_on_poke, &unused);
    holds.all = (struct throttle){WHOLE_STACKS_PER_SECOND};
    holds.unknown = (struct throttle){UNKNOWN_STACKS_PER_SECOND};
    holds.serial += JOINING_HOLDS; /* All that is remembered is too old then. */
}

static uint32_t new_serial(void) {
    uint32_t serial = ++holds.serial;
    return serial ? serial : ++holds.serial;
}

/* Compiled code leaves a monitor without telling the JVM where its frame is. */
static bool has_anchor(enum lock_kind kind) {
    return kind == LOCK_PARK;
}

/* 0 when there is no lane to walk in. */
static uint64_t hash_of_top(enum lock_kind kind, struct position call) {
    struct draft draft;
    if (!draft_begin(&draft))
        return 0;
    bool is_java;
    uintptr_t vm_thread = world_current_thread(&is_java);
    struct walk_thread thread = {is_java ? vm_thread : 0};
    struct stack *stack = &draft.stack;
    stack->capacity = (uint32_t)min_u64(stack->capacity, TOP_FRAMES);
    /* The JVM keeps faults unblocked where it leaves a monitor or wakes a thread. */
    sigset_t signals;
    if (kind == LOCK_NATIVE)
        peek_unblock_faults(&signals);
    if (has_anchor(kind))
        walk_java_stack(holds.world, thread, stack);
    else
        walk_stack_from_call(holds.world, call, thread, stack);
    if (kind == LOCK_NATIVE)
        peek_restore_signals(&signals);
    /* A new thread may get the stack of one that has ended. */
    uint64_t whose = hash_mix(call.sp, (uint64_t)thread_id_of(pthread_self()));
    uint64_t hash = hash_bytes(hash_mix(whose, (uintptr_t)stack->sites), stack->ids,
                               stack->count * sizeof *stack->ids);
    draft_abandon(&draft);
    return hash;
}

static uint32_t send(enum lock_kind kind, int64_t now_ns) {
    struct hold_note note = {new_serial()};
    struct emission event = {&HOLD_NOTE, &note, now_ns};
    bool is_sent = has_anchor(kind) ? emit_from_java(&event) : emit_from_native(&event);
    return is_sent ? (uint32_t)note.serial : 0;
}

NOINLINE uint32_t holds_note(struct hold_turns *turns, enum lock_kind kind, int64_t length_ns,
                             int64_t now_ns) {
    if (throttle_draw(&holds.all, &turns->all, length_ns, now_ns))
        return send(kind, now_ns);
    uint64_t hash = hash_of_top(kind, ARCH_CALLER_POSITION());
    _Atomic uint64_t *place = &holds.remembered[hash % REMEMBERED];
    uint64_t known = *place;
    if (hash && known >> 32 == hash >> 32 && holds.serial - (uint32_t)known < JOINING_HOLDS / 2)
        return (uint32_t)known;
    uint32_t serial = hash && throttle_draw(&holds.unknown, &turns->unknown, length_ns, now_ns)
                          ? send(kind, now_ns)
                          : 0;
    if (serial)
        *place = hash >> 32 << 32 | serial;
    return serial;
}

uintptr_t holds_anchor_sp(uintptr_t java_thread) {
    const struct hotspot_layout *vm = &holds.world->vm;
    return peek_word(java_thread + vm->thread_anchor.offset + vm->anchor_sp.offset);
}

/* A signal would cut a sleep short, so a holder that stands still is walked from here. */
static bool send_if_still(struct emission event, uintptr_t java_thread) {
    struct draft draft;
    int64_t cpu_ns = thread_cpu_ns(event.thread->tid);
    if ((java_thread && !holds_anchor_sp(java_thread)) || !draft_begin(&draft))
        return false;
    walk_java_stack(holds.world, (struct walk_thread){java_thread}, &draft.stack);
    virtual_on(java_thread, &event.virtual_thread);
    if (thread_cpu_ns(event.thread->tid) != cpu_ns) {
        draft_abandon(&draft);
        return false;
    }
    draft_commit(&draft, &event);
    return true;
}

uint32_t holds_ask(struct thread_record *holder, uintptr_t java_thread) {
    _Atomic uint32_t *asked = &holds.asked[holder->index];
    uint32_t earlier = *asked;
    if (earlier && holder->pokes & 1U << POKE_LOCK)
        return earlier;
    struct hold_note note = {new_serial()};
    struct emission event = {&HOLD_NOTE, &note, .thread = holder};
    holder->active = true;
    if (send_if_still(event, java_thread))
        return (uint32_t)note.serial;
    *asked = (uint32_t)note.serial;
    if (!holds.can_poke || !poke_send(holder, POKE_LOCK))
        holds_await(holder, 0);
    return (uint32_t)note.serial;
}

void holds_await(struct thread_record *holder, int64_t deadline_ns) {
    _Atomic uint32_t *asked = &holds.asked[holder->index];
    while (*asked && clock_now_ns() < deadline_ns)
        clock_sleep_ns(50 * NS_PER_US);
    struct hold_note note = {atomic_exchange(asked, 0)};
    if (note.serial)
        emit_as_given(&(struct emission){&HOLD_NOTE, &note, .thread = holder});
}
