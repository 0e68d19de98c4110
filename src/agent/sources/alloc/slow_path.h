/* Hooks on the two virtual functions of HotSpot's heap that a thread calls when an object does not
 * fit its TLAB. They need no symbols: their places in the table are found by watching the calls
 * that two allocations of our own make. A hook runs in the VM's state, so no collection can start
 * meanwhile, and it must not call the JVM. The session thread installs and removes them. */
#ifndef IJEN_AGENT_SOURCES_ALLOC_SLOW_PATH_H
#define IJEN_AGENT_SOURCES_ALLOC_SLOW_PATH_H

#include "hotspot/allocator.h"

/* Both are called inside the gate, on the thread that allocates. */
struct slow_path_hooks {
    /* It is about to give up its TLAB. Returns the most that the next one may take, at most
     * `available`. If the object does not fit that, it goes outside. */
    uint64_t (*before_refill)(uintptr_t vm_thread, uint64_t available);
    /* It has got memory outside its TLAB. The object is not yet there, nor counted. */
    void (*after_outside)(uintptr_t vm_thread, uintptr_t object, uint64_t size);
};

/* Looks for the functions, unless they are known. JVMTI must not be sampling allocations. */
MUST_CHECK bool slow_path_find(const struct allocator *heap, struct error *err);

/* After slow_path_find. `hooks` must outlive the process. */
MUST_CHECK bool slow_path_hook(const struct slow_path_hooks *hooks, struct error *err);

/* Puts the table back. Harmless when nothing is hooked. */
void slow_path_unhook(void);

#endif
