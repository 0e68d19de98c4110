/* Reads a HotSpot Method*: its names and line numbers. No jmethodID is involved, so this works the
 * same for old versions of redefined methods, and nothing outlives an unloaded class.
 *
 * The method must be on the calling thread's stack, which is what keeps it alive. The pointer may
 * also be garbage: every read is guarded. */
#ifndef IJEN_HOTSPOT_METHOD_H
#define IJEN_HOTSPOT_METHOD_H

#include "base/hash.h"
#include "hotspot/layout.h"

enum { METHOD_ACCESS_NATIVE = 0x100 };

struct method {
    uintptr_t address;
    uintptr_t const_method;
    uintptr_t code;
    uint32_t code_size;
    struct peek_text class_name;
    /* Differs for a method that took this address after its first owner's class was unloaded. */
    uint64_t identity;
};

SIGNAL_SAFE static ALWAYS_INLINE struct peek_text symbol_text(const struct hotspot_layout *vm,
                                                              uintptr_t symbol) {
    return (struct peek_text){symbol + vm->symbol_body.offset,
                              peek_u16(symbol + vm->symbol_length.offset)};
}

/* False when the address holds no method. */
SIGNAL_SAFE MUST_CHECK bool method_read(const struct hotspot_layout *vm, uintptr_t address,
                                        struct method *out);

SIGNAL_SAFE struct peek_text method_name(const struct hotspot_layout *vm,
                                         const struct method *method);
SIGNAL_SAFE struct peek_text method_signature(const struct hotspot_layout *vm,
                                              const struct method *method);
SIGNAL_SAFE uint16_t method_access(const struct hotspot_layout *vm, const struct method *method);

/* 0 when the method has no line table. */
SIGNAL_SAFE uint32_t method_line(const struct hotspot_layout *vm, const struct method *method,
                                 uint32_t bytecode_index);

#endif
