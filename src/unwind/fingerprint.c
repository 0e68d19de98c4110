#include "unwind/fingerprint.h"

#include "unwind/walker.h"

#include <stdatomic.h>

enum { MAX_FRAMES = 16, SIZE_BITS = 16, SIZE_MASK = (1 << SIZE_BITS) - 1 };

/* 0 where the frames of Java code end. */
static uint32_t frame_bytes_at(const struct hotspot_layout *vm, struct fingerprint_cache *cache,
                               uintptr_t pc) {
    _Atomic uint64_t *slot = &cache->slots[(pc >> 2 ^ pc >> 13) % FINGERPRINT_CACHE_SLOTS];
    uint64_t entry = atomic_load_explicit(slot, memory_order_relaxed);
    if (UNLIKELY(entry >> SIZE_BITS != pc)) {
        struct blob blob;
        bool is_known = code_cache_find(vm, pc, &blob) && blob.frame_bytes <= SIZE_MASK;
        entry = (uint64_t)pc << SIZE_BITS | (is_known ? blob.frame_bytes : 0);
        atomic_store_explicit(slot, entry, memory_order_relaxed);
    }
    return entry & SIZE_MASK;
}

uint64_t fingerprint_java_stack(const struct hotspot_layout *vm, struct fingerprint_cache *cache,
                                uintptr_t java_thread) {
    struct position at = walker_anchored_position(vm, java_thread + vm->thread_anchor.offset);
    uint64_t print = 0;
    for (size_t i = 0; i < MAX_FRAMES && at.sp && at.pc; i++) {
        uintptr_t place = at.pc;
        if (walker_in_interpreter(vm, at.pc)) {
            place = peek_word(at.fp + (uintptr_t)arch_bytecode_slot(vm));
            at = arch_interpreter_caller(at.fp);
        } else {
            uint32_t bytes = frame_bytes_at(vm, cache, at.pc);
            at = bytes ? arch_apply_rule(at, arch_blob_rule(bytes)) : (struct position){0};
        }
        print = hash_mix(print, place);
    }
    return print;
}
