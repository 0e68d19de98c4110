/* Names native and kernel functions, reading a library's symbols when it first shows up in a
 * sample. Names stay mangled: the reader demangles them. Start from {0}. One thread at a time. */
#ifndef IJEN_AGENT_RECORDER_NATIVE_NAMES_H
#define IJEN_AGENT_RECORDER_NATIVE_NAMES_H

#include "symbols/symbol_table.h"

/* Each holds a descriptor. */
enum { NATIVE_NAMES_MAX_TABLES = 16 };

struct native_names {
    struct {
        uint64_t key;
        uint64_t last_used;
        struct symbol_table *table;
    } libraries[NATIVE_NAMES_MAX_TABLES];
    uint64_t uses;
    struct symbol_table *kernel;
    bool kernel_tried;
    struct buffer path;
};

/* Appends the function's name and its library's file name. An empty path is the main program. */
void native_names_function(struct native_names *names, struct bytes path, uintptr_t base,
                           uintptr_t address, struct buffer *name, struct buffer *library);

void native_names_kernel(struct native_names *names, uintptr_t address, struct buffer *name);

/* Appends the name of the C++ class that a vtable belongs to, if it is known. */
MUST_CHECK bool native_names_class(struct native_names *names, uintptr_t vtable,
                                   struct buffer *name);

/* After a library was unloaded, another may have taken its path and its place. */
void native_names_forget_libraries(struct native_names *names);

size_t native_names_memory_bytes(const struct native_names *names);
void native_names_free(struct native_names *names);

#endif
