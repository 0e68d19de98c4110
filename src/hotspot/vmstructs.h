/* HotSpot's description of its own data structures, which it exports for its serviceability
 * agent (src/hotspot/share/runtime/vmStructs.hpp). Look-ups are linear: do them once, up front.
 *
 * A name may list alternatives, separated by `|`, for what was renamed or moved between JDKs. */
#ifndef IJEN_HOTSPOT_VMSTRUCTS_H
#define IJEN_HOTSPOT_VMSTRUCTS_H

#include "base/base.h"

struct vmstructs {
    void *libjvm; /* A handle from dlopen. On a JVM that is not HotSpot, nothing is found. */
};

struct vmstructs_field {
    uintptr_t place;       /* The offset within the object, or the address of a static field. */
    const char *type_name; /* May be NULL. */
};

/* `names` is like "JavaThread::_osthread|Thread::_osthread". */
MUST_CHECK bool vmstructs_field(struct vmstructs vm, const char *names,
                                struct vmstructs_field *field);

/* 0 when there is no such type. */
size_t vmstructs_size_of(struct vmstructs vm, const char *type_names);

/* Where the value of the -XX flag of this name is kept, or NULL. */
void *vmstructs_flag(struct vmstructs vm, const char *name);

#endif
