#include "agent/recorder/kept.h"

#include <stdlib.h>

static size_t bytes_for(uint32_t ids) {
    return sizeof(struct kept_stack) + ids * sizeof(uint32_t);
}

static struct kept_stack **bucket_of(struct kept_stacks *table, uint64_t hash) {
    return &table->buckets[hash % KEPT_BUCKETS];
}

static void link_stack(struct kept_stack *stack) {
    struct kept_stack **bucket = bucket_of(stack->table, stack->view.hash);
    stack->next = *bucket;
    *bucket = stack;
}

struct kept_stack *kept_stacks_add(struct kept_stacks *table, const struct stack_view *view) {
    for (struct kept_stack *stack = *bucket_of(table, view->hash); stack; stack = stack->next) {
        if (stack->view.hash == view->hash)
            return kept_stack_retain(stack);
    }
    size_t bytes = bytes_for(view->count);
    struct kept_stack *stack = table->bytes + bytes <= KEPT_MAX_BYTES ? malloc(bytes) : NULL;
    if (!stack)
        return NULL;
    table->bytes += bytes;
    *stack = (struct kept_stack){*view, table, .references = 1, .capacity = view->count};
    stack->view.ids = stack->ids;
    memcpy(stack->ids, view->ids, view->count * sizeof *view->ids);
    link_stack(stack);
    return stack;
}

struct kept_stack *kept_stack_retain(struct kept_stack *stack) {
    if (stack)
        stack->references++;
    return stack;
}

void kept_stack_release(struct kept_stack *stack) {
    if (!stack || --stack->references > 0)
        return;
    struct kept_stack **link = bucket_of(stack->table, stack->view.hash);
    while (*link != stack)
        link = &(*link)->next;
    *link = stack->next;
    stack->table->bytes -= bytes_for(stack->capacity);
    free(stack);
}

static void move(struct kept_stack *stack, struct sites *fresh) {
    struct stack_view *view = &stack->view;
    for (uint32_t i = 0; i < view->count; i++) {
        stack->ids[i] = sites_adopt(fresh, view->sites, stack->ids[i], stack->table->moves);
        if (!stack->ids[i]) {
            view->count = i;
            view->end = WALK_NO_ROOM;
        }
    }
    *view = stack_view_of(fresh, stack->ids, view->count, view->end);
}

void kept_stacks_move(struct kept_stacks *table, const struct sites *old, struct sites *fresh) {
    struct kept_stack *all = NULL;
    table->moves++;
    for (size_t i = 0; i < KEPT_BUCKETS; i++) {
        for (struct kept_stack *stack; (stack = table->buckets[i]) != NULL;) {
            table->buckets[i] = stack->next;
            stack->next = all;
            all = stack;
        }
    }
    for (struct kept_stack *stack; (stack = all) != NULL;) {
        all = stack->next;
        if (stack->view.sites == old)
            move(stack, fresh);
        link_stack(stack);
    }
}

void kept_stacks_free(struct kept_stacks *table) {
    for (size_t i = 0; i < KEPT_BUCKETS; i++) {
        for (struct kept_stack *stack; (stack = table->buckets[i]) != NULL;) {
            table->buckets[i] = stack->next;
            free(stack);
        }
    }
    table->bytes = 0;
}
