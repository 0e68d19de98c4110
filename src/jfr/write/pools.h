/* The constants of the chunk being written. Each is encoded once, when it is first asked for, and
 * only a hash of it is kept; the next flush writes what is new as one checkpoint. Start from {0}.
 *
 * Ids go on rising from chunk to chunk, because the JDK's reader takes an id that the previous
 * chunk also had to mean the same constant. */
#ifndef IJEN_JFR_WRITE_POOLS_H
#define IJEN_JFR_WRITE_POOLS_H

#include "base/buffer.h"
#include "base/map.h"

enum jfr_pool_kind {
    POOL_FRAME_TYPES,
    POOL_THREAD_STATES,
    POOL_THREADS,
    POOL_STACKS,
    POOL_METHODS,
    POOL_CLASSES,
    POOL_PACKAGES,
    POOL_SYMBOLS,
    POOL_GUESTS, /* Of any other type. Each is written as a pool of its own. */
    POOL_KIND_COUNT
};

enum { JFR_FIRST_STATE = 1 }; /* The key of enum thread_state's first. */

struct jfr_pools {
    struct buffer pending[POOL_KIND_COUNT];
    uint32_t pending_count[POOL_KIND_COUNT];
    uint32_t last_id[POOL_KIND_COUNT];
    struct map ids;
    bool failed; /* Memory ran out. */
};

struct jfr_method {
    struct bytes class_name; /* With slashes, as in a class file. */
    struct bytes name;
    struct bytes descriptor;
    uint16_t modifiers;
};

struct jfr_thread {
    const char *os_name;
    int64_t os_id;
    const char *java_name; /* NULL for a thread that is not Java's. */
    int64_t java_id;
    bool is_virtual;
};

/* Forgets all constants, and adds those that every chunk has. */
void jfr_pools_begin_chunk(struct jfr_pools *pools);

uint32_t jfr_pools_symbol(struct jfr_pools *pools, struct bytes text);
uint32_t jfr_pools_package(struct jfr_pools *pools, struct bytes name);
uint32_t jfr_pools_class(struct jfr_pools *pools, struct bytes name);
uint32_t jfr_pools_method(struct jfr_pools *pools, const struct jfr_method *method);

/* `frames` is an encoded array of jdk.types.StackFrame without its count. */
uint32_t jfr_pools_stack(struct jfr_pools *pools, struct bytes frames, size_t count,
                         bool truncated);

/* A thread's id can be used first and described later, but before the next flush. */
uint32_t jfr_pools_new_thread_id(struct jfr_pools *pools);
void jfr_pools_describe_thread(struct jfr_pools *pools, uint32_t id,
                               const struct jfr_thread *thread);

uint32_t jfr_pools_virtual_thread(struct jfr_pools *pools, const char *name, int64_t java_id);

/* For a thread that is known in full. */
uint32_t jfr_pools_thread(struct jfr_pools *pools, const struct jfr_thread *thread);

uint32_t jfr_pools_guest(struct jfr_pools *pools, uint32_t type_id, struct bytes encoded);

/* Appends a checkpoint event with what is new. `back` is the distance from its start to that of the
 * chunk's previous checkpoint, 0 for the first. False when nothing is new and nothing is written.
 */
bool jfr_pools_put_checkpoint(struct jfr_pools *pools, struct buffer *out, int64_t ticks,
                              uint64_t back);

size_t jfr_pools_pending_bytes(const struct jfr_pools *pools);
size_t jfr_pools_memory_bytes(const struct jfr_pools *pools);

/* Keeps last_id, so that the pools can be used for a later recording. */
void jfr_pools_free(struct jfr_pools *pools);

#endif
