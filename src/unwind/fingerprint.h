/* Tells the places from which a thread calls out of Java apart, at a small part of a walk's cost.
 * Equal stacks have equal fingerprints. So may two that differ only far from their tops. */
#ifndef IJEN_UNWIND_FINGERPRINT_H
#define IJEN_UNWIND_FINGERPRINT_H

#include "hotspot/layout.h"

enum { FINGERPRINT_FRAMES = 16, FINGERPRINT_SIZE_SLOTS = 2048, FINGERPRINT_TRAILS = 256 };
enum { FINGERPRINT_DEEP_FRAMES = 55 }; /* Its trail takes a second line. */

/* Where on the stack an earlier fingerprint's words lay. Reading the same places again touches one
 * line of ours, where finding them touches one for each frame. */
struct fingerprint_trail {
    _Alignas(64) _Atomic uint64_t start;
    _Atomic uint64_t print;
    _Atomic uint16_t count;
    _Atomic uint16_t words_from_sp[FINGERPRINT_DEEP_FRAMES];
};

/* For any number of threads. Start from {0}. An entry that has gone stale makes for a poor
 * fingerprint, and no worse. */
struct fingerprint_cache {
    _Atomic uint64_t sizes[FINGERPRINT_SIZE_SLOTS]; /* Of frames, by return address. */
    struct fingerprint_trail trails[FINGERPRINT_TRAILS];
    _Atomic uint32_t laid;
    bool is_deep;
};

/* Of the calling thread's innermost Java frames and of `depth`, which is how many bytes of its
 * stack are in use. */
SIGNAL_SAFE uint64_t fingerprint_java_stack(const struct hotspot_layout *vm,
                                            struct fingerprint_cache *cache, uintptr_t java_thread,
                                            uint64_t depth);

#endif
