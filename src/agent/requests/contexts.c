#include "agent/requests/contexts.h"

#include "agent/requests/core.h"
#include "agent/requests/endpoints.h"

#include <stdio.h>

static char measured[256];

void contexts_prepare(const struct plan *plan) {
    size_t size = 0;
    for (enum request_sum sum = 0; sum < REQUEST_SUM_COUNT; sum++) {
        if (plan->sources[REQUEST_SUMS[sum].source].is_on &&
            (sum != SUM_CPU_NS || plan->cpu->unit == UNIT_NANOSECONDS))
            size += (size_t)snprintf(measured + size, sizeof measured - size, "%s ",
                                     REQUEST_SUMS[sum].field);
    }
}

void contexts_count(const struct emission *event) {
    const struct event_type *type = event->type;
    if (!event->context || !type->profile || !slots_are_used)
        return;
    enum request_sum sum = SUM_CPU_NS;
    while (sum < REQUEST_SUM_COUNT &&
           strcmp(type->profile, CATALOG[REQUEST_SUMS[sum].source]->name) != 0)
        sum++;
    if (sum < REQUEST_SUM_COUNT && sum != SUM_IO_NS) /* That is charged call by call. */
        request_add_sum(event->context, sum, (int64_t)emission_weight(event));
}

uint64_t contexts_settle(uint64_t handle, bool drops_request) {
    if (!handle || !slots_are_used)
        return 0;
    struct request_fate fate = slot_fate(handle, 0);
    bool keeps_request = (fate.is_running || fate.is_kept) && !(drops_request && fate.endpoint);
    return keeps_request ? handle | fate.endpoint : fate.endpoint;
}

/* Once the file has the id of a request that is running, it must get the request too. */
static uint64_t promise(uint64_t handle) {
    struct request_slot *slot = handle && slots_are_used ? slot_lock(handle) : NULL;
    if (!slot)
        return contexts_settle(handle, false);
    slot->is_in_file = true;
    handle = slot_handle(slot);
    slot_unlock(slot);
    return handle;
}

uint64_t contexts_for_file(uint64_t handle, uint32_t chunk, struct endpoint_payload *naming) {
    handle = handle & CONTEXT_AS_GIVEN ? handle : promise(handle);
    uint64_t context = handle_serial(handle) << CONTEXT_KEY_BITS;
    if (handle_endpoint(handle) == 0)
        return context;
    struct endpoint *endpoint = endpoint_at(handle_endpoint(handle));
    if (endpoint->chunk != chunk + 1)
        *naming = (struct endpoint_payload){endpoint->name, measured};
    endpoint->chunk = chunk + 1;
    return context | endpoint->key;
}
