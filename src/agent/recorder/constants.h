/* Turns a sample's sites and thread into JFR constants. The recorder thread only. */
#ifndef IJEN_AGENT_RECORDER_CONSTANTS_H
#define IJEN_AGENT_RECORDER_CONSTANTS_H

#include "agent/recorder/lanes.h"
#include "agent/recorder/native_names.h"
#include "jfr/write/pools.h"

struct constants {
    struct jfr_pools *pools; /* The caller sets this, and leaves the rest 0. */
    uint32_t chunk;
    struct map stacks;         /* From a hash of site ids, which spares expanding them again. */
    struct buffer new_threads; /* Records that have an id and no description yet. */
    struct native_names names;
    struct buffer frames;
    struct buffer name;
    struct buffer owner;
};

/* Whether the code that the sample is of was called by one of our Java hooks. */
bool constants_is_within_hook(const struct sample *sample);

void constants_begin_chunk(struct constants *constants);

/* Call it when a block of sites is dropped: the next may get its address. */
void constants_forget_sites(struct constants *constants);

/* The type says which frames to leave out. */
uint32_t constants_stack(struct constants *constants, const struct stack_view *stack,
                         const struct event_type *type);
bool constants_has_stack(const struct constants *constants, const struct stack_view *stack,
                         const struct event_type *type);

/* 0 for NULL. */
uint32_t constants_thread(struct constants *constants, struct thread_record *thread);

/* The event's own thread, which may be a virtual one. */
uint32_t constants_thread_of(struct constants *constants, const struct emission *event);

/* Whether the thread matches a list of ids and name patterns, separated by commas. */
bool constants_thread_matches(struct constants *constants, struct thread_record *thread,
                              const char *filter);

bool constants_virtual_matches(const struct virtual_thread *thread, const char *filter);

/* Before each flush. Threads are described this late because many rename themselves at once. */
void constants_describe_threads(struct constants *constants);

size_t constants_memory_bytes(const struct constants *constants);
void constants_free(struct constants *constants);

#endif
