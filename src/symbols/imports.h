/* Redirects the loaded libraries' calls to a function that they import. */
#ifndef IJEN_SYMBOLS_IMPORTS_H
#define IJEN_SYMBOLS_IMPORTS_H

#include "base/base.h"

/* Points each import of `name` that leads to `original` at `replacement`, for good: a call may be
 * under way at any later time, so a replacement turns inert rather than being taken out. An import
 * that somebody else has redirected is left alone, and so is the replacement's own library.
 *
 * *loads starts as 0, and lets a later call return at once unless a library was loaded since. */
void imports_redirect(const char *name, uintptr_t original, uintptr_t replacement, uint64_t *loads);

#endif
