/* Changes a pointer in a table that the dynamic linker may have made read-only. */
#ifndef IJEN_OS_PATCH_H
#define IJEN_OS_PATCH_H

#include "base/base.h"

/* In one store. The page is left as it was found: the linker may have protected it, or another
 * agent opened it. False, with errno set, when it cannot be opened. */
bool patch_word(void *word, uintptr_t value);

#endif
