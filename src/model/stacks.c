#include "model/stacks.h"

struct stack_branch {
    uint32_t hash;
    uint32_t node; /* 0 marks a free slot. */
};

static bool is_child(const struct stack_node *node, uint32_t parent, struct frame frame) {
    return node->parent == parent && frame_key(node->frame) == frame_key(frame);
}

static void grow_branches(struct stack_table *table) {
    size_t capacity = max_u64(table->branch_capacity * 2, 256);
    struct stack_branch *branches = memory_zeroed(capacity, sizeof *branches);
    for (size_t i = 0; i < table->branch_capacity; i++) {
        if (table->branches[i].node == 0)
            continue;
        size_t at = table->branches[i].hash & (capacity - 1);
        while (branches[at].node != 0)
            at = (at + 1) & (capacity - 1);
        branches[at] = table->branches[i];
    }
    free(table->branches);
    table->branches = branches;
    table->branch_capacity = capacity;
}

/* The child, or 0 after entering the next node's number in its place. */
static uint32_t find_or_claim(struct stack_table *table, uint32_t parent, struct frame frame) {
    uint32_t hash = (uint32_t)hash_mix(0, frame_key(frame) ^ (uint64_t)parent << 28);
    size_t mask = table->branch_capacity - 1;
    size_t at = hash & mask;
    for (; table->branches[at].node != 0; at = (at + 1) & mask) {
        struct stack_branch branch = table->branches[at];
        if (branch.hash == hash && is_child(&table->nodes.items[branch.node], parent, frame))
            return branch.node;
    }
    table->branches[at] = (struct stack_branch){hash, (uint32_t)table->nodes.count};
    table->branch_count++;
    return 0;
}

uint32_t stack_table_intern(struct stack_table *table, struct stack stack, uint32_t *path) {
    ARRAY_EXTEND(table->nodes, 1);
    memory_require(table->nodes.count + stack.depth < UINT32_MAX);
    ARRAY_RESERVE(table->nodes, table->nodes.count + stack.depth);
    if (table->branch_count >= table->branch_capacity / 4 * 3)
        grow_branches(table);

    struct stack_node *nodes = table->nodes.items;
    uint32_t node = 0;
    uint32_t i = 0;
    for (; i < stack.depth; i++) {
        uint32_t child = node + 1;
        if (child == table->nodes.count)
            break;
        if (!is_child(&nodes[child], node, stack.frames[i]))
            child = find_or_claim(table, node, stack.frames[i]);
        if (child == 0)
            break;
        node = child;
        if (path)
            path[i] = node;
    }
    for (; i < stack.depth; i++) {
        nodes[table->nodes.count] = (struct stack_node){node, stack.frames[i]};
        node = (uint32_t)table->nodes.count++;
        if (path)
            path[i] = node;
    }
    return node;
}

void stack_table_free(struct stack_table *table) {
    free(table->nodes.items);
    free(table->branches);
    *table = (struct stack_table){0};
}
