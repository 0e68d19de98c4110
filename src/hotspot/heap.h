/* Follows references between Java objects without the collector's barriers, which a signal handler
 * cannot run. An object may be moving or have moved, so whatever is read through these has to prove
 * itself, for instance by pointing back. */
#ifndef IJEN_HOTSPOT_HEAP_H
#define IJEN_HOTSPOT_HEAP_H

#include "hotspot/vmstructs.h"
#include "os/peek.h"

enum reference_form {
    REFERENCE_WIDE,
    REFERENCE_NARROW,
    REFERENCE_Z_MAPPED,  /* ZGC without generations: the heap is mapped once for each colour. */
    REFERENCE_Z_SHIFTED, /* With them: the colour lies below the address. */
};

struct heap_layout {
    enum reference_form form;
    uint32_t narrow_shift;
    uintptr_t narrow_base;
    uintptr_t z_offset_mask;
    uintptr_t z_bad_mask_at;
    uint16_t array_length; /* Its offset. */
};

/* For JDK 21 and later. */
MUST_CHECK bool heap_layout_read(struct vmstructs vm, struct heap_layout *out);

SIGNAL_SAFE static inline size_t heap_reference_bytes(const struct heap_layout *heap) {
    return heap->form == REFERENCE_NARROW ? sizeof(uint32_t) : sizeof(uintptr_t);
}

/* The address in a reference of the form REFERENCE_Z_SHIFTED, or 0. */
SIGNAL_SAFE uintptr_t heap_z_shifted_address(uintptr_t value);

/* These give an object's address, or 0. `at` is a field or an element of an array. */
SIGNAL_SAFE uintptr_t heap_follow(const struct heap_layout *heap, uintptr_t at);

/* The same without looking at the object for a newer copy, so `at` may hold anything. */
SIGNAL_SAFE uintptr_t heap_address_in(const struct heap_layout *heap, uintptr_t at);

/* `at` is one of the JVM's own global references. */
SIGNAL_SAFE uintptr_t heap_follow_global(const struct heap_layout *heap, uintptr_t at);

/* `at` is on a thread's stack, or is a local reference of JNI. */
SIGNAL_SAFE uintptr_t heap_follow_local(const struct heap_layout *heap, uintptr_t at);

/* True when ZGC vouches for the field or global reference at `at`. It mends the others lazily, so
 * an object that they should point back to may seem to be elsewhere. */
SIGNAL_SAFE bool heap_vouches_for(const struct heap_layout *heap, uintptr_t at);

#endif
