/* A compiled method's debug information: which Java methods, one inlined in the next, a machine
 * instruction belongs to (code/pcDesc.hpp, code/scopeDesc.cpp). */
#ifndef IJEN_HOTSPOT_NMETHOD_H
#define IJEN_HOTSPOT_NMETHOD_H

#include "hotspot/code_cache.h"

enum { SCOPE_NO_INDEX = -1 };

struct scope {
    uintptr_t method;
    int32_t bytecode_index;
};

struct scope_cursor {
    uintptr_t data;
    uintptr_t metadata;
    uintptr_t outermost;
    uint32_t next;         /* An offset in data; 0 once they are used up. */
    uintptr_t previous_pc; /* Where the described instruction before this one ends, or 0. */
    bool started;
    bool is_exact; /* The description is of the instruction that ends at that very place. */
};

/* The scopes of the first described instruction that ends at or after pc. That is the call itself
 * for a return address, and for an interrupt the instruction that the processor last waited for. */
SIGNAL_SAFE struct scope_cursor nmethod_scopes(const struct hotspot_layout *vm,
                                               const struct blob *nmethod, uintptr_t pc);

/* Innermost first, and at least one: code that is not described yields the method itself. */
SIGNAL_SAFE MUST_CHECK bool nmethod_next_scope(const struct hotspot_layout *vm,
                                               struct scope_cursor *cursor, struct scope *out);

/* Deoptimisation points a frame's return address at a handler and keeps the real one in the frame
 * at sp. Returns the real one, which is pc itself for any other address. */
SIGNAL_SAFE uintptr_t nmethod_original_pc(const struct hotspot_layout *vm,
                                          const struct blob *nmethod, uintptr_t pc, uintptr_t sp);

SIGNAL_SAFE bool nmethod_is_c1(const struct hotspot_layout *vm, const struct blob *nmethod);

#endif
