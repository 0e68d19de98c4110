#include "agent/recorder/merging.h"

#include <stdlib.h>

static const char *text_in(const struct event_field *field, const void *payload) {
    return field->type == EVENT_FIELD_TEXT ? event_value_get(field, payload).text : NULL;
}

static uint64_t key_of(const struct emission *event, const struct kept_stack *stack) {
    uint64_t header[] = {(uintptr_t)event->type, (uintptr_t)event->thread,
                         (uintptr_t)stack,       event->context,
                         event->state,           event->coarse};
    const struct virtual_thread *virtual_thread = &event->virtual_thread;
    if (virtual_thread->id) /* Whichever carrier it was on. */
        header[1] = hash_bytes((uint64_t)virtual_thread->id, virtual_thread->name,
                               strlen(virtual_thread->name));
    uint64_t key = hash_bytes(0, header, sizeof header);
    for (size_t i = 0; i < event->type->fields.count; i++) {
        const struct event_field *field = &event->type->fields.items[i];
        const char *text = text_in(field, event->payload);
        if (text)
            key = hash_bytes(key, text, strlen(text));
        else if (field->role < EVENT_ROLE_WEIGHT)
            key = hash_mix(key, (uint64_t)event_value_get(field, event->payload).number);
    }
    return key;
}

static void add_to(struct merged *sum, const struct emission *event) {
    void *payload = sum + 1;
    for (size_t i = 0; i < event->type->fields.count; i++) {
        const struct event_field *field = &event->type->fields.items[i];
        if (field->role < EVENT_ROLE_WEIGHT)
            continue;
        union event_value total = event_value_get(field, payload);
        if (field->type == EVENT_FIELD_DOUBLE)
            total.real += event_value_get(field, event->payload).real;
        else
            total.number += event_value_get(field, event->payload).number;
        event_value_set(field, payload, total);
    }
    sum->event.duration_ns = 0;
    sum->event.is_exact |= event->is_exact;
    sum->event.time_ns = event->time_ns < sum->event.time_ns ? event->time_ns : sum->event.time_ns;
}

/* The payload follows the sum, and its texts follow that. */
static struct merged *copy_of(const struct emission *event, struct kept_stack *stack) {
    const struct event_type *type = event->type;
    size_t size = event_payload_bytes(type);
    size_t text_bytes = 0;
    for (size_t i = 0; i < type->fields.count; i++) {
        const char *text = text_in(&type->fields.items[i], event->payload);
        text_bytes += text ? strlen(text) + 1 : 0;
    }
    struct merged *sum = malloc(sizeof *sum + size + text_bytes);
    if (!sum)
        return NULL;
    char *payload = (char *)(sum + 1);
    *sum = (struct merged){*event, kept_stack_retain(stack)};
    sum->event.payload = payload;
    if (size > 0)
        memcpy(payload, event->payload, size);
    for (size_t i = 0; i < type->fields.count; i++) {
        const struct event_field *field = &type->fields.items[i];
        const char *text = text_in(field, payload);
        if (field->type == EVENT_FIELD_STACK)
            kept_stack_retain(event_value_get(field, payload).stack);
        if (!text)
            continue;
        event_value_set(field, payload, (union event_value){.text = payload + size});
        memcpy(payload + size, text, strlen(text) + 1);
        size += strlen(text) + 1;
    }
    return sum;
}

static void free_sum(struct merged *sum) {
    for (size_t i = 0; i < sum->event.type->fields.count; i++) {
        const struct event_field *field = &sum->event.type->fields.items[i];
        if (field->type == EVENT_FIELD_STACK)
            kept_stack_release(event_value_get(field, sum->event.payload).stack);
    }
    kept_stack_release(sum->stack);
    free(sum);
}

bool merging_add(struct merging *merging, const struct emission *event, struct kept_stack *stack) {
    uint64_t key = key_of(event, stack);
    uint32_t found = map_get(&merging->by_key, key);
    if (found) {
        add_to(merging->sums[found - 1], event);
        return true;
    }
    struct merged *sum = merging->count < MERGING_MAX_SUMS ? copy_of(event, stack) : NULL;
    if (!sum)
        return false;
    if (!map_put(&merging->by_key, key, (uint32_t)merging->count + 1)) {
        free_sum(sum);
        return false;
    }
    merging->sums[merging->count++] = sum;
    return true;
}

void merging_clear(struct merging *merging) {
    for (size_t i = 0; i < merging->count; i++)
        free_sum(merging->sums[i]);
    merging->count = 0;
    map_free(&merging->by_key);
}
