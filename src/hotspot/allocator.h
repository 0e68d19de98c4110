/* What HotSpot knows about allocation: each thread's buffer (TLAB), and the collector's counters.
 * The peek guard must be in place. */
#ifndef IJEN_HOTSPOT_ALLOCATOR_H
#define IJEN_HOTSPOT_ALLOCATOR_H

#include "base/error.h"
#include "hotspot/vmstructs.h"
#include "os/peek.h"

struct allocator {
    uintptr_t heap; /* The CollectedHeap. */
    uintptr_t collections_at;
    uintptr_t full_collections_at;
    bool is_concurrent; /* ZGC and Shenandoah. */

    /* Offsets in a Thread. */
    uint32_t tlab_start, tlab_top, tlab_end, tlab_waste_limit;
    uint32_t allocated_bytes;  /* Not counting its present TLAB. */
    uint32_t sample_countdown; /* From JDK 11: the bytes until its next JVMTI sample. */
    uint32_t tlab_counted;     /* JDK 11 to 24: what its next slow path takes off the countdown. */

    uint32_t object_alignment;
    uint32_t tlab_reserve_bytes; /* Of a TLAB, past its end. */

    /* JDK 8. */
    bool has_narrow_classes;
    uint32_t class_shift;
    uintptr_t class_base;

    /* G1; otherwise 0. */
    uint32_t region_shift;
    uint32_t region_top;
    uintptr_t regions; /* Indexed by an address, shifted. */
};

MUST_CHECK bool allocator_read(struct vmstructs vm, unsigned major_version,
                               struct allocator *layout, struct error *err);

/* A -XX:+Name flag; false when there is none. */
bool allocator_flag_is_on(struct vmstructs vm, const char *name);

static inline uint64_t allocator_tlab_used(const struct allocator *layout, uintptr_t thread) {
    uintptr_t start = peek_word(thread + layout->tlab_start);
    uintptr_t top = peek_word(thread + layout->tlab_top);
    return start && top > start ? top - start : 0;
}

static inline uint64_t allocator_tlab_free(const struct allocator *layout, uintptr_t thread) {
    uintptr_t top = peek_word(thread + layout->tlab_top);
    uintptr_t end = peek_word(thread + layout->tlab_end);
    return top && end > top ? end - top : 0;
}

/* All that the thread has allocated. Off by a TLAB if a collection retires that meanwhile. */
static inline uint64_t allocator_allocated_by(const struct allocator *layout, uintptr_t thread) {
    return peek_word(thread + layout->allocated_bytes) + allocator_tlab_used(layout, thread);
}

/* JDK 8: the object's Klass, or 0 while that is not yet set. */
uintptr_t allocator_class_of(const struct allocator *layout, uintptr_t object);

/* How many young collections an object has stayed young for, from its header; 0 when unknown. */
unsigned allocator_age_of(uintptr_t object);

/* G1 gives such an object regions of its own, and leaves it there. */
static inline bool allocator_is_humongous(const struct allocator *layout, uint64_t size) {
    return layout->region_shift && size > UINT64_C(1) << (layout->region_shift - 1);
}

/* G1: whether the region that starts at this address holds anything. */
bool allocator_region_is_used(const struct allocator *layout, uintptr_t address);

#endif
