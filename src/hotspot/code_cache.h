/* HotSpot's generated code: compiled methods (nmethods) and stubs, each a blob in a code heap.
 * Nothing here takes the JVM's locks, so only a blob that is on the calling thread's stack is sure
 * to stay put; every read is guarded. */
#ifndef IJEN_HOTSPOT_CODE_CACHE_H
#define IJEN_HOTSPOT_CODE_CACHE_H

#include "hotspot/layout.h"

struct blob {
    uintptr_t address;
    uintptr_t code_start;
    uintptr_t code_end;
    uintptr_t frame_complete; /* Where the prologue ends, or 0 when the blob does not say. */
    uintptr_t name;           /* A C string. */
    uint32_t frame_bytes;     /* With the return address. 0 when the blob does not say. */
    bool is_nmethod;
};

SIGNAL_SAFE const struct code_heap *code_cache_heap_of(const struct hotspot_layout *vm,
                                                       uintptr_t pc);

SIGNAL_SAFE MUST_CHECK bool code_cache_find(const struct hotspot_layout *vm, uintptr_t pc,
                                            struct blob *out);

struct code_cache_census {
    uint32_t newest_compile_id;
    uint32_t methods;      /* Compiled Java methods that can still be entered. */
    uint64_t method_bytes; /* Their size. */
    uint32_t
        last_chances; /* Those of them that the JVM would not compile again for a running loop. */
    uint64_t free_bytes;
};

/* Counts the methods whose compile id is at most `up_to_id`. Approximate while compilers run. */
struct code_cache_census code_cache_census(const struct hotspot_layout *vm, uint32_t up_to_id);

#endif
