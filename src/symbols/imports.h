/* Redirects the loaded libraries' calls to functions that they import. */
#ifndef IJEN_SYMBOLS_IMPORTS_H
#define IJEN_SYMBOLS_IMPORTS_H

#include "base/base.h"

typedef void (*import_function)(void);

/* Not for a function that the C library has in two forms under one name, as pthread_cond_wait. */
struct import {
    const char *name;
    import_function replacement;
    /* Where the function that the process binds to this name is stored, before any call is
     * redirected. The replacement must call that, and not its own import, which another agent may
     * have redirected in turn. */
    void *original;
    /* Optional: the file name of a library that gets it from dlsym, and keeps the pointer. */
    const char *kept_by;
};

/* `pointer` is a variable of the same type as the address of `function`. */
#define IMPORT(symbol, pointer, function, ...)                                                     \
    {                                                                                              \
        .name = (symbol), .original = &(pointer),                                                  \
        .replacement = (import_function)(1 ? (function) : (pointer)), __VA_ARGS__                  \
    }

struct imports {
    struct {
        const struct import *items;
        size_t count;
    } functions;
    /* A library that provides one of the functions is left alone, lest an allocator's own calls
     * count twice. This makes an exception of the C library. */
    bool in_libc_too;
    uintptr_t spared; /* Optional: an address in one more library to leave alone. */
    bool (*wants_library)(const char *path); /* Optional. The program's own path is empty. */

    /* The rest starts as 0. */
    _Atomic uint64_t loads;
    _Atomic uint32_t foreign; /* Libraries with an import that leads elsewhere, and was left. */
};

/* Finds the originals, and makes the next imports_redirect look at every library again. A function
 * that the process does not have is left out. */
void imports_resolve(struct imports *imports);

/* Points each import that leads to an original at its replacement, for good: a call may be under
 * way at any later time, so a replacement turns inert rather than being taken out. The
 * replacements' own library is left alone.
 *
 * Any thread, and even a library's constructor, but no signal handler. It waits for a dlopen that
 * is under way, and returns at once unless a library was loaded since the last call. */
void imports_redirect(struct imports *imports);

#endif
