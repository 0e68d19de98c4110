/* The sampled blocks and mappings that are not freed yet, in a fixed table.
 *
 * A hook adds one and sends the recorder its ticket, by which that later asks whether it is still
 * there. Nothing here waits, and the table is never unmapped, so a free needs no gate. */
#ifndef IJEN_AGENT_SOURCES_NATIVEMEM_BLOCKS_H
#define IJEN_AGENT_SOURCES_NATIVEMEM_BLOCKS_H

#include "base/error.h"

#include <stdatomic.h>

enum {
    BLOCKS_FOR_MALLOC = 1 << 17,
    BLOCKS_FOR_MMAP = 1 << 13,
    BLOCKS_NO_TICKET = -1,
    BLOCKS_FILTER_BITS = 18,
};

/* While the gate is closed. It empties the table, and gives its memory back. */
MUST_CHECK bool blocks_reset(struct error *err);

/* These two inside the gate. BLOCKS_NO_TICKET when there is no room. */
SIGNAL_SAFE int64_t blocks_add(uintptr_t address);
SIGNAL_SAFE int64_t blocks_add_mapping(uintptr_t start, size_t size);

/* How many blocks there are with each hash, so that nearly every free ends after one load. */
extern _Atomic uint8_t blocks_filter[1 << BLOCKS_FILTER_BITS];

SIGNAL_SAFE static ALWAYS_INLINE size_t blocks_hash(uintptr_t address) {
    return address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BLOCKS_FILTER_BITS);
}

SIGNAL_SAFE static ALWAYS_INLINE bool blocks_may_have(uintptr_t address) {
    return atomic_load_explicit(&blocks_filter[blocks_hash(address)], memory_order_relaxed) != 0;
}

/* Call these before the memory is given back, when nobody else can have the address yet. */
SIGNAL_SAFE void blocks_note_free(uintptr_t address);
SIGNAL_SAFE void blocks_note_unmap(uintptr_t start, size_t size);

bool blocks_is_mapping(int64_t ticket);

/* From 0, once it is freed, to 1. Only a mapping can be in between. */
double blocks_share_left(int64_t ticket);

/* Stops following it, whether or not it was freed. Once for each ticket. */
SIGNAL_SAFE void blocks_release(int64_t ticket);

size_t blocks_memory_bytes(void);

#endif
