#include "unwind/fingerprint.h"

#include "unwind/walker.h"

#include <stdatomic.h>

enum { SIZE_BITS = 16, SIZE_MASK = (1 << SIZE_BITS) - 1 };

/* 0 where the frames of Java code end. */
static uint32_t frame_bytes_at(const struct hotspot_layout *vm, struct fingerprint_cache *cache,
                               uintptr_t pc) {
    _Atomic uint64_t *slot = &cache->sizes[(pc >> 2 ^ pc >> 13) % FINGERPRINT_SIZE_SLOTS];
    uint64_t entry = atomic_load_explicit(slot, memory_order_relaxed);
    if (UNLIKELY(entry >> SIZE_BITS != pc)) {
        struct blob blob;
        bool is_known = code_cache_find(vm, pc, &blob) && blob.frame_bytes <= SIZE_MASK;
        entry = (uint64_t)pc << SIZE_BITS | (is_known ? blob.frame_bytes : 0);
        atomic_store_explicit(slot, entry, memory_order_relaxed);
    }
    return entry & SIZE_MASK;
}

/* The words' terms are summed, so that none has to wait for the one before it. */
static uint64_t term_of(size_t index, uintptr_t word) {
    return hash_mix(0, word ^ (uint64_t)index << 56);
}

static uint64_t retrace(const struct fingerprint_trail *trail, uint64_t print, uintptr_t sp) {
    for (size_t i = 0, count = trail->count; i < count; i++)
        print += term_of(i, peek_word(sp + trail->words_from_sp[i] * sizeof sp));
    return print;
}

static uint64_t lay_trail(const struct hotspot_layout *vm, struct fingerprint_cache *cache,
                          struct fingerprint_trail *trail, uint64_t start, struct position at) {
    uintptr_t top = at.sp;
    uint64_t print = start;
    uint16_t count = 0;
    uint16_t most = cache->is_deep ? FINGERPRINT_DEEP_FRAMES : FINGERPRINT_FRAMES;
    for (uintptr_t pc_at = 0; count < most && at.sp && at.pc;) {
        uintptr_t place_at = pc_at;
        if (walker_in_interpreter(vm, at.pc)) {
            place_at = at.fp + (uintptr_t)arch_bytecode_slot(vm);
            pc_at = at.fp + FRAME_RETURN_ADDRESS;
            at = arch_interpreter_caller(at.fp);
        } else {
            uint32_t bytes = frame_bytes_at(vm, cache, at.pc);
            at = bytes ? arch_apply_rule(at, arch_blob_rule(bytes)) : (struct position){0};
            pc_at = at.sp - sizeof at.pc;
        }
        if (!place_at)
            continue; /* The innermost address is part of `start`. */
        print += term_of(count, peek_word(place_at));
        atomic_store_explicit(&trail->words_from_sp[count++],
                              (uint16_t)((place_at - top) / sizeof top), memory_order_relaxed);
    }
    atomic_store_explicit(&trail->count, count, memory_order_relaxed);
    atomic_store_explicit(&trail->print, print, memory_order_relaxed);
    atomic_store_explicit(&trail->start, start, memory_order_relaxed);
    return print;
}

uint64_t fingerprint_java_stack(const struct hotspot_layout *vm, struct fingerprint_cache *cache,
                                uintptr_t java_thread, uint64_t depth) {
    struct position at = walker_anchored_position(vm, java_thread + vm->thread_anchor.offset);
    uint64_t start = hash_mix(hash_mix(0, at.pc), depth);
    if (!at.sp)
        return start;
    /* Two places, or two busy callers that met in one would lay their trails at every call. */
    size_t home = start % FINGERPRINT_TRAILS;
    for (size_t way = 0; way < 2; way++) {
        const struct fingerprint_trail *trail = &cache->trails[home ^ way];
        if (trail->start != start)
            continue;
        /* A trail that another thread is laying leads to some other value. */
        uint64_t print = retrace(trail, start, at.sp);
        if (print == trail->print)
            return print;
    }
    size_t way = cache->trails[home].start ? hash_mix(0, cache->laid++) >> 63 : 0;
    return lay_trail(vm, cache, &cache->trails[home ^ way], start, at);
}
