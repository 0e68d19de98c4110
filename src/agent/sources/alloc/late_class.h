/* On JDK 8 an object is sampled before it has a class. Its header is read later: by the recorder,
 * or at the start of a collection if one comes first and may move it. */
#ifndef IJEN_AGENT_SOURCES_ALLOC_LATE_CLASS_H
#define IJEN_AGENT_SOURCES_ALLOC_LATE_CLASS_H

#include "hotspot/allocator.h"
#include "hotspot/layout.h"

/* Collections must be watched (vm/collections.h). Both layouts must outlive the process. */
void late_class_start(const struct allocator *heap, const struct hotspot_layout *vm);

/* For a hook that has the fresh memory to itself. A ticket is never 0. */
uint64_t late_class_expect(uintptr_t object);

/* The recorder's thread. Returns `room`, or NULL when the class is not known. */
const char *late_class_name(uint64_t ticket, char *room, size_t room_bytes);

size_t late_class_memory_bytes(void);

#endif
