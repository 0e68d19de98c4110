/* Stacks that outlast their sample: an object's, until it is collected, or a sleeping thread's,
 * until it wakes. Equal stacks are one, counted by reference. The recorder's thread only. */
#ifndef IJEN_AGENT_RECORDER_KEPT_H
#define IJEN_AGENT_RECORDER_KEPT_H

#include "agent/recorder/lanes.h"

enum { KEPT_BUCKETS = 8192, KEPT_MAX_BYTES = 8 << 20 };

struct kept_stack {
    struct stack_view view;
    struct kept_stacks *table;
    struct kept_stack *next;
    uint32_t references;
    uint32_t capacity;
    uint32_t ids[];
};

/* Start from {0}. */
struct kept_stacks {
    struct kept_stack *buckets[KEPT_BUCKETS];
    size_t bytes;
    uint64_t moves;
};

/* One more reference to such a stack. NULL when there is no room. */
struct kept_stack *kept_stacks_add(struct kept_stacks *table, const struct stack_view *view);

/* These two allow NULL. */
struct kept_stack *kept_stack_retain(struct kept_stack *stack);
void kept_stack_release(struct kept_stack *stack);

/* Makes the stacks that refer to `old` refer to `fresh`. One that does not fit is cut short. */
void kept_stacks_move(struct kept_stacks *table, const struct sites *old, struct sites *fresh);

/* Frees them all, whoever still refers to them. */
void kept_stacks_free(struct kept_stacks *table);

#endif
