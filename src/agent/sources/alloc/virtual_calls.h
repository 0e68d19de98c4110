/* Notes the virtual calls that the calling thread makes on a C++ object, for a moment. The object
 * gets a table of stubs that pass every call on untouched, whichever thread makes it. */
#ifndef IJEN_AGENT_SOURCES_ALLOC_VIRTUAL_CALLS_H
#define IJEN_AGENT_SOURCES_ALLOC_VIRTUAL_CALLS_H

#include "base/base.h"

struct virtual_call {
    uintptr_t *slot;    /* In the object's own table. */
    uintptr_t argument; /* The first after `this`. */
};

/* The first few, in order. Valid until the next watch. */
struct virtual_calls {
    const struct virtual_call *items;
    size_t count;
};

/* Always the same object, whose class has at most 512 virtual functions. */
void virtual_calls_watch(uintptr_t object);
struct virtual_calls virtual_calls_end(uintptr_t object);

#endif
