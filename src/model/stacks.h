/* Interned stacks, as a tree of (parent, frame) nodes, so that a whole stack is one number.
 * Start from {0}. One thread at a time.
 *
 * Node 0 is the empty stack. A node's number is greater than its parent's. */
#ifndef IJEN_MODEL_STACKS_H
#define IJEN_MODEL_STACKS_H

#include "model/model.h"

struct stack_node {
    uint32_t parent;
    struct frame frame;
};

struct stack_table {
    ARRAY(struct stack_node) nodes;
    /* A new stack's nodes are appended in a row, so most nodes directly follow their parent and
     * are found without a look-up. Only the others are in this table: one per stack at most. */
    struct stack_branch *branches;
    size_t branch_capacity;
    size_t branch_count;
};

/* Returns the stack's node. Unless `path` is NULL, path[i] gets the node of frames 0 to i. */
uint32_t stack_table_intern(struct stack_table *table, struct stack stack, uint32_t *path);

void stack_table_free(struct stack_table *table);

#endif
