/* HotSpot's monitors, read from outside: what a thread is blocked on, and who owns that.
 *
 * JVMTI answers the first only to an agent that was there at launch, and the second only at a
 * safepoint. All reads are guarded, and an answer holds only while the threads concerned stand
 * still. `thread` is a JavaThread, and `monitor` an ObjectMonitor. */
#ifndef IJEN_HOTSPOT_MONITOR_H
#define IJEN_HOTSPOT_MONITOR_H

#include "hotspot/layout.h"

/* An offset of 0 means that this JDK has no such field. */
struct monitor_layout {
    uintptr_t pending_monitor, stack_base, stack_size;
    uintptr_t owner_id;                        /* From JDK 24. */
    uintptr_t lock_stack_top, lock_stack_base; /* From JDK 21. */
    uintptr_t owner, object, stack_locker;
    uintptr_t klass_base;
    uint32_t klass_shift;
    bool object_is_handle, has_narrow_klass, has_compact_headers, has_coloured_pointers;
};

/* False when the JVM does not describe its monitors. */
MUST_CHECK bool monitor_layout_read(struct vmstructs vm, int major_version,
                                    struct monitor_layout *layout);

/* The monitor that the thread waits to enter, or 0. */
static inline uintptr_t monitor_awaited(const struct monitor_layout *layout, uintptr_t thread) {
    return peek_word(thread + layout->pending_monitor);
}

/* A virtual thread's monitors count as its carrier's while it is mounted. */
bool monitor_is_owned_by(const struct monitor_layout *layout, uintptr_t monitor, uintptr_t thread);

/* The name of its object's class. Empty when it cannot be read, as while the object moves. */
struct peek_text monitor_class_name(const struct monitor_layout *layout,
                                    const struct hotspot_layout *vm, uintptr_t monitor);

/* A thread that is blocked on a monitor sleeps on its ParkEvent, which is aligned to this size and
 * holds the condition variable (runtime/park.hpp). */
enum { PARK_EVENT_BYTES = 256 };

/* Where a thread keeps the address of that, which is not exported; 0 when it is not found. It is
 * the first place at which all these threads point to such a block that points back at them. */
uintptr_t monitor_find_park_event(const uintptr_t *threads, size_t count, size_t thread_bytes);

#endif
