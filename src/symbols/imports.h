/* Redirects a loaded library's calls to a function that it imports. */
#ifndef IJEN_SYMBOLS_IMPORTS_H
#define IJEN_SYMBOLS_IMPORTS_H

#include "base/base.h"

/* Points the library's import of `name` at `replacement`, for good: a call may be under way at any
 * later time, so a replacement turns inert rather than being taken out. *original is set first, to
 * what the library called before. The library must be fully loaded and stay so.
 *
 * False when the library has no such import, or its table cannot be made writable. */
MUST_CHECK bool imports_redirect(uintptr_t address_in_library, const char *name,
                                 uintptr_t replacement, _Atomic uintptr_t *original);

#endif
