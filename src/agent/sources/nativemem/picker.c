#include "agent/sources/nativemem/picker.h"

#include "agent/recorder/emit.h"
#include "agent/recorder/gate.h"
#include "agent/sources/nativemem/blocks.h"
#include "agent/vm/world.h"
#include "unwind/fingerprint.h"

#include <pthread.h>

enum {
    HEAT_SLOTS = 4096,
    /* A caller's heat is its recent samples. So much of it doubles its interval. */
    HEAT_PER_STEP = 256,
    /* What hot callers lose at each flush, and so may take until the next: together, and each. */
    COOLING = 1024,
    LEAST_COOLING = 8,
    MOST_COOLING = 384,
    /* Between two flushes: with each so many samples, one heats its caller by one more. */
    SAMPLES_PER_HEAT = 2048,
    /* And beyond so many, every interval doubles at each step. */
    FREE_SAMPLES = 6144,
    SAMPLES_PER_STEP = 256,
    MAX_STEPS = 30,
    LEAST_INTERVAL = 16, /* No allocator gives less. */
};

const struct event_type NATIVE_SAMPLE = {
    .fields =
        LIST(const struct event_field, EVENT_FIELD(struct native_sample, ticket, .name = "ticket"),
             EVENT_FIELD(struct native_sample, size, .name = "size"),
             EVENT_FIELD(struct native_sample, weight, .name = "weight"))};

_Atomic uint64_t picker_interval;

static struct {
    const struct walk_world *world;
    _Alignas(64) _Atomic uint32_t samples;
    _Atomic uint32_t backlog; /* The recorder's, at the last sample. */
    _Alignas(64) _Atomic uint32_t heat[HEAT_SLOTS];
    struct fingerprint_cache frames;
    /* Two threads that share one may draw the same number, which biases nothing. */
    struct {
        _Alignas(64) _Atomic uint64_t count;
    } dice[GATE_DOORS];
} picker;

static void take(uintptr_t address, size_t size, uint64_t weight, bool is_mapping) {
    struct gate_door *door = gate_enter();
    if (!door)
        return;
    if (picker_interval) {
        int64_t ticket = is_mapping ? blocks_add_mapping(address, size) : blocks_add(address);
        struct native_sample sample = {ticket, (int64_t)size, (int64_t)weight};
        if (!emit_from_native(&(struct emission){&NATIVE_SAMPLE, &sample}))
            blocks_release(ticket);
        picker.backlog = emit_backlog();
    }
    gate_leave(door);
}

static ALWAYS_INLINE bool is_hit(uint64_t random, uint64_t interval, size_t size) {
    return (uint64_t)(__extension__(unsigned __int128) random * interval >> 64) < size;
}

static uint64_t identify(uintptr_t caller, size_t size) {
    bool is_java;
    uintptr_t thread = world_current_thread(&is_java);
    uint64_t depth = (uintptr_t)pthread_self() - (uintptr_t)__builtin_frame_address(0);
    uint64_t print =
        is_java ? fingerprint_java_stack(&picker.world->vm, &picker.frames, thread, depth) : 0;
    return hash_mix(hash_mix(print, caller), depth << 8 | (uint64_t)__builtin_clzll(size | 1));
}

/* It was hit at the shortest interval. Only now is it worth finding out whose it is. */
static NOINLINE void consider(uintptr_t caller, uintptr_t address, size_t size, bool is_mapping,
                              uint64_t random) {
    /* With two slots, a caller seldom takes on the heat of another. */
    uint64_t identity = identify(caller, size);
    _Atomic uint32_t *one = &picker.heat[identity % HEAT_SLOTS];
    _Atomic uint32_t *other = &picker.heat[(identity >> 32) % HEAT_SLOTS];
    uint32_t samples = picker.samples;
    uint64_t steps = min_u64(*one, *other) / HEAT_PER_STEP + picker.backlog +
                     (samples > FREE_SAMPLES ? (samples - FREE_SAMPLES) / SAMPLES_PER_STEP : 0);
    uint64_t interval = picker_interval << min_u64(steps, MAX_STEPS);
    if (!is_hit(random, interval, size))
        return;
    picker.samples++;
    *one += 1 + samples / SAMPLES_PER_HEAT;
    *other += 1 + samples / SAMPLES_PER_HEAT;
    take(address, size, max_u64(size, interval), is_mapping);
}

static ALWAYS_INLINE void note(uintptr_t caller, uintptr_t address, size_t size, bool is_mapping) {
    _Atomic uint64_t *die = &picker.dice[gate_door_index()].count;
    uint64_t count = atomic_load_explicit(die, memory_order_relaxed) + 1;
    atomic_store_explicit(die, count, memory_order_relaxed);
    uint64_t random = hash_mix(0, hash_mix(address, count));
    if (UNLIKELY(is_hit(random, picker_interval, size)))
        consider(caller, address, size, is_mapping, random);
}

void picker_note_block(uintptr_t caller, uintptr_t address, size_t size) {
    /* The block that was here was freed by a call that no hook saw. */
    if (UNLIKELY(blocks_may_have(address)))
        blocks_note_free(address);
    note(caller, address, size, false);
}

void picker_note_mapping(uintptr_t caller, uintptr_t start, size_t size) {
    note(caller, start, size, true);
}

void picker_cool(void) {
    uint32_t hot_slots = 2;
    for (size_t i = 0; i < COUNT_OF(picker.heat); i++)
        hot_slots += picker.heat[i] >= HEAT_PER_STEP;
    uint64_t cooling = min_u64(max_u64(COOLING / (hot_slots / 2), LEAST_COOLING), MOST_COOLING);
    for (size_t i = 0; i < COUNT_OF(picker.heat); i++)
        picker.heat[i] -= (uint32_t)min_u64(picker.heat[i], cooling);
    picker.samples = picker.backlog = 0;
}

void picker_start(const struct walk_world *world, int64_t interval) {
    picker.world = world;
    for (size_t i = 0; i < COUNT_OF(picker.heat); i++)
        picker.heat[i] = 0;
    picker_interval = max_u64((uint64_t)interval, LEAST_INTERVAL);
}
