/* Follows one object without keeping it alive.
 *
 * That is a weak reference, read in place: asking the JVM about one makes some collectors keep its
 * object. A weak reference also stops G1 from freeing a humongous array at a young collection, so
 * such an array, which never moves, is followed by its address and identity hash instead. Where a
 * watch does make an object wait for a major collection, few bytes are watched. */
#ifndef IJEN_AGENT_SOURCES_LIVE_WATCH_H
#define IJEN_AGENT_SOURCES_LIVE_WATCH_H

#include "hotspot/allocator.h"

#include <jni.h>

enum { WATCH_MAX = 12288 };

enum watch_kind {
    WATCH_NONE,
    WATCH_MOVING, /* Young collections move it or free it, until it is promoted. */
    WATCH_FIXED,  /* Any collection frees it. */
    WATCH_SLOW,   /* Only one that marks the whole heap does. */
};

struct watch {
    uintptr_t handle;  /* The weak reference, or for WATCH_FIXED the object's header. */
    uintptr_t address; /* At first. */
    double weight;     /* The bytes that it stands for. */
    uint32_t pauses;   /* That had begun before it (vm/collections.h). */
    uint32_t held_bytes;
    enum watch_kind kind;
};

/* The session thread: before the gate opens, at each tick, and once every watch has ended. Outside
 * of that nothing is watched. */
MUST_CHECK bool watch_start(const struct allocator *heap, unsigned major_version,
                            struct error *err);
void watch_tick(void);
void watch_release(void);

/* For the thread that allocated, inside the gate. The first is for a JVMTI callback, the second for
 * a hook on JDK 8. Either may give WATCH_NONE, and raise the weight of others instead. */
struct watch watch_object(JNIEnv *jni, jobject object, uint64_t size, uint64_t weight,
                          bool is_plain_array);
struct watch watch_address(uintptr_t object, uint64_t size, uint64_t weight);

/* The rest is for any thread, and does not call the JVM. */

/* 0 once it has been collected. It is an address only for WATCH_MOVING. */
uintptr_t watch_look(const struct watch *watch);

/* The object has proved to be alive, so it is not the watch that holds it. */
void watch_absolve(struct watch *watch);

/* WATCH_NONE is allowed. */
void watch_end(const struct watch *watch);

/* Objects that there was no room to watch. */
int64_t watch_refusals(void);

#endif
