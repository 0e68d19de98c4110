/* Reads a HotSpot Method*: its names and line numbers. No jmethodID is involved, so this works the
 * same for old versions of redefined methods, and nothing outlives an unloaded class.
 *
 * The method must be on the calling thread's stack, which is what keeps it alive. The pointer may
 * also be garbage: every read is guarded. */
#ifndef IJEN_HOTSPOT_METHOD_H
#define IJEN_HOTSPOT_METHOD_H

#include "base/hash.h"
#include "hotspot/layout.h"

enum {
    METHOD_ACCESS_SYNCHRONIZED = 0x20,
    METHOD_ACCESS_NATIVE = 0x100,
    /* Before JDK 17 at least, these are among the access flags too. */
    METHOD_NOT_C2_COMPILABLE = 0x02000000,
    METHOD_NOT_C2_OSR_COMPILABLE = 0x08000000,
};

/* Whether C2 has given up on entering the method's loops, but not on the method, in a JDK whose
 * tiering policy then does not turn to C1. */
static inline bool method_is_refused_only_for_loops(const struct hotspot_layout *vm,
                                                    uintptr_t method) {
    uintptr_t flags = vm->major_version < 17 ? vm_field_read(method, vm->method_access) : 0;
    return (flags & (METHOD_NOT_C2_COMPILABLE | METHOD_NOT_C2_OSR_COMPILABLE)) ==
           METHOD_NOT_C2_OSR_COMPILABLE;
}

struct method {
    uintptr_t address;
    uintptr_t const_method;
    uintptr_t code;
    uint32_t code_size;
    /* Differs for a method that took this address after its first owner was freed. It may also
     * change for the same method, when any class is unloaded. */
    uint64_t key;
};

/* False when the address plainly holds no method. Only method_identity is sure. */
SIGNAL_SAFE MUST_CHECK bool method_read(const struct hotspot_layout *vm, uintptr_t address,
                                        struct method *out);

/* Asks for the header, and for the line table of a small method. */
SIGNAL_SAFE static inline void method_prefetch(const struct hotspot_layout *vm, uintptr_t address) {
    uintptr_t const_method = address ? peek_word(address + vm->method_const.offset) : 0;
    prefetch_range(const_method, const_method + 2 * (uintptr_t)vm->const_method_size);
}

/* Like the key, but it lasts as long as the method, and takes five more cache misses. 0 when this
 * is no method. */
SIGNAL_SAFE uint64_t method_identity(const struct hotspot_layout *vm, const struct method *method);

SIGNAL_SAFE struct peek_text method_class_name(const struct hotspot_layout *vm,
                                               const struct method *method);
SIGNAL_SAFE struct peek_text method_name(const struct hotspot_layout *vm,
                                         const struct method *method);
SIGNAL_SAFE struct peek_text method_signature(const struct hotspot_layout *vm,
                                              const struct method *method);
SIGNAL_SAFE uint16_t method_access(const struct hotspot_layout *vm, const struct method *method);

/* True for each that takes a monitor, and for a few others. */
SIGNAL_SAFE bool method_may_lock(const struct hotspot_layout *vm, const struct method *method);

/* 0 when the method has no line table. */
SIGNAL_SAFE uint32_t method_line(const struct hotspot_layout *vm, const struct method *method,
                                 uint32_t bytecode_index);

#endif
