#include "agent/sources/nativemem/sampler.h"

#include "agent/recorder/emit.h"
#include "agent/recorder/gate.h"
#include "agent/sources/nativemem/blocks.h"

#include <pthread.h>

enum {
    CALLER_BITS = 11,
    /* A caller's heat is its recent samples. So many of them double its interval. */
    HEAT_PER_STEP = 256,
    /* What hot callers lose at each flush, and so may take until the next: together, and each. */
    COOLING = 1024,
    LEAST_COOLING = 8,
    MOST_COOLING = 384,
    /* Beyond so many samples between two flushes, every interval doubles at each step. */
    FREE_SAMPLES = 4096,
    SAMPLES_PER_STEP = 256,
    MAX_STEPS = 30,
    LEAST_INTERVAL = 16, /* No allocator gives less. */
};

const struct event_type NATIVE_SAMPLE = {
    .fields =
        LIST(const struct event_field, EVENT_FIELD(struct native_sample, slot, .name = "slot"),
             EVENT_FIELD(struct native_sample, size, .name = "size"),
             EVENT_FIELD(struct native_sample, weight, .name = "weight"))};

_Atomic uint64_t sampler_interval;

static struct {
    _Atomic uint32_t common_steps;
    _Alignas(64) _Atomic uint32_t samples;
    _Alignas(64) _Atomic uint32_t heat[1 << CALLER_BITS];
    /* Two threads that share one may draw the same number, which biases nothing. */
    struct {
        _Alignas(64) _Atomic uint64_t count;
    } dice[GATE_DOORS];
} sampler;

static NOINLINE void take(uintptr_t address, size_t size, uint64_t weight, bool is_mapping) {
    struct gate_door *door = gate_enter();
    if (!door)
        return;
    if (sampler_interval) {
        uint32_t samples = ++sampler.samples;
        if (samples > FREE_SAMPLES)
            sampler.common_steps = (samples - FREE_SAMPLES) / SAMPLES_PER_STEP;
        int32_t slot = is_mapping ? blocks_add_mapping(address, size) : blocks_add(address);
        struct emission event = {&NATIVE_SAMPLE,
                                 &(struct native_sample){slot, (int64_t)size, (int64_t)weight}};
        if (!emit_from_native(&event))
            blocks_release(slot);
    }
    gate_leave(door);
}

static ALWAYS_INLINE void note(uintptr_t caller, uintptr_t address, size_t size, bool is_mapping) {
    uint64_t depth = (uintptr_t)pthread_self() - (uintptr_t)__builtin_frame_address(0);
    uint64_t kind = caller ^ depth << 24 ^ (uint64_t)__builtin_clzll(size | 1) << 48;
    _Atomic uint32_t *heat = &sampler.heat[hash_mix(0, kind) >> (64 - CALLER_BITS)];
    uint64_t interval = sampler_interval
                        << min_u64(*heat / HEAT_PER_STEP + sampler.common_steps, MAX_STEPS);
    _Atomic uint64_t *die = &sampler.dice[gate_door_index()].count;
    uint64_t count = atomic_load_explicit(die, memory_order_relaxed) + 1;
    atomic_store_explicit(die, count, memory_order_relaxed);
    __extension__ uint64_t point =
        (uint64_t)((unsigned __int128)hash_mix(0, hash_mix(address, count)) * interval >> 64);
    if (LIKELY(point >= size))
        return;
    ++*heat;
    take(address, size, max_u64(size, interval), is_mapping);
}

void sampler_note_block(uintptr_t caller, uintptr_t address, size_t size) {
    /* The block that was here was freed by a call that no hook saw. */
    if (UNLIKELY(blocks_may_have(address)))
        blocks_note_free(address);
    note(caller, address, size, false);
}

void sampler_note_mapping(uintptr_t caller, uintptr_t start, size_t size) {
    note(caller, start, size, true);
}

void sampler_cool(void) {
    uint32_t hot = 1;
    for (size_t i = 0; i < COUNT_OF(sampler.heat); i++)
        hot += sampler.heat[i] >= HEAT_PER_STEP;
    uint64_t cooling = min_u64(max_u64(COOLING / hot, LEAST_COOLING), MOST_COOLING);
    for (size_t i = 0; i < COUNT_OF(sampler.heat); i++)
        sampler.heat[i] -= (uint32_t)min_u64(sampler.heat[i], cooling);
    sampler.samples = 0;
    sampler.common_steps = 0;
}

void sampler_start(int64_t interval) {
    for (size_t i = 0; i < COUNT_OF(sampler.heat); i++)
        sampler.heat[i] = 0;
    sampler_interval = max_u64((uint64_t)interval, LEAST_INTERVAL);
}
