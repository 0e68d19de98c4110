/* Tells the places from which a thread calls out of Java apart, at a small part of a walk's cost.
 * Equal stacks have equal fingerprints. So may two that differ only far from their tops. */
#ifndef IJEN_UNWIND_FINGERPRINT_H
#define IJEN_UNWIND_FINGERPRINT_H

#include "hotspot/layout.h"

enum { FINGERPRINT_CACHE_SLOTS = 2048 };

/* Frame sizes by return address, for any number of threads. Start from {0}. An entry that has gone
 * stale makes for a poor fingerprint, and no worse. */
struct fingerprint_cache {
    _Atomic uint64_t slots[FINGERPRINT_CACHE_SLOTS];
};

/* Of the calling thread's innermost Java frames. */
SIGNAL_SAFE uint64_t fingerprint_java_stack(const struct hotspot_layout *vm,
                                            struct fingerprint_cache *cache, uintptr_t java_thread);

#endif
