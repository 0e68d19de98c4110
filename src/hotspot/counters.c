#include "hotspot/counters.h"

#include "os/peek.h"

/* Version 2.0 of the format that the JVM shares with its tools (runtime/perfMemory.hpp). */
enum {
    FIRST_ENTRY = 24,
    ENTRY_COUNT = 28,
    ENTRY_SIZE = 0,
    ENTRY_NAME = 4,
    ENTRY_VALUE = 16,
};

uintptr_t hotspot_counter(struct vmstructs vm, const char *name) {
    struct vmstructs_field field;
    uintptr_t start =
        vmstructs_field(vm, "PerfMemory::_prologue", &field) ? peek_word(field.place) : 0;
    if (!start)
        return 0;
    uintptr_t entry = start + peek_u32(start + FIRST_ENTRY);
    for (uint32_t left = peek_u32(start + ENTRY_COUNT); left > 0; left--) {
        uintptr_t text = entry + peek_u32(entry + ENTRY_NAME);
        if (peek_starts_with(text, name) && peek_u8(text + strlen(name)) == 0)
            return entry + peek_u32(entry + ENTRY_VALUE);
        entry += peek_u32(entry + ENTRY_SIZE);
    }
    return 0;
}
