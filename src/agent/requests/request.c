#include "agent/recorder/gate.h"
#include "agent/requests/core.h"
#include "agent/requests/keeping.h"
#include "agent/requests/places.h"
#include "agent/vm/threads.h"
#include "os/clock.h"

enum { HAND_OVER_SECONDS = 5, FIRST_ERROR_STATUS = 500 };

static struct {
    atomic_bool is_open;
    void (*settle_note)(void *note, uint64_t context);
    _Atomic uint64_t abandoned;
} core;

bool requests_open(double kept_per_second, struct error *err) {
    if (!slots_open(err))
        return false;
    if (!endpoints_open(err)) {
        slots_close();
        return false;
    }
    keeping_open(kept_per_second);
    core.abandoned = 0;
    core.is_open = true;
    return true;
}

void requests_close(void) {
    if (slots_are_used)
        places_clear();
    core.is_open = false;
    core.settle_note = NULL;
    slots_close();
    endpoints_close();
}

size_t requests_memory_bytes(void) {
    return slots_are_used ? slots_memory_in_use() + endpoints_memory_bytes() + places_memory_bytes()
                          : 0;
}

uint64_t requests_abandoned(void) {
    return core.abandoned;
}

static struct gate_door *enter(void) {
    struct gate_door *door = gate_enter();
    if (!door || core.is_open)
        return door;
    gate_leave(door);
    return NULL;
}

static int64_t key_of(const struct thread_record *thread, int64_t virtual_id) {
    if (virtual_id || !thread)
        return virtual_id;
    return thread->java_id ? thread->java_id : -(int64_t)thread->tid;
}

uint64_t request_context_of(const struct thread_record *thread, int64_t virtual_id) {
    uint64_t request = slots_are_used ? places_get(key_of(thread, virtual_id)) & HANDLE_MASK : 0;
    if (request)
        slot_watch(request);
    return request;
}

bool requests_have_begun(void) {
    return slots_are_used;
}

int64_t request_thread(void) {
    struct gate_door *door = enter();
    if (!door)
        return 0;
    int64_t thread = key_of(threads_current(), virtual_current_id());
    gate_leave(door);
    return thread;
}

uint64_t request_current(int64_t thread) {
    return places_get(thread) & HANDLE_MASK;
}

/* A request that is running, locked, and inside the gate. */
struct hold {
    struct gate_door *door;
    struct request_slot *slot;
};

static bool hold(uint64_t request, struct hold *held) {
    held->door = request ? enter() : NULL;
    if (!held->door)
        return false;
    held->slot = slot_lock(request);
    if (held->slot && !held->slot->has_ended)
        return true;
    if (held->slot)
        slot_unlock(held->slot);
    gate_leave(held->door);
    return false;
}

static void let_go(struct hold held) {
    slot_unlock(held.slot);
    gate_leave(held.door);
}

static uint32_t endpoint_of(const struct request_slot *slot) {
    enum endpoint_claim claim = endpoints_claim_of(slot->status);
    return slot->endpoint ? slot->endpoint : endpoints_number(slot->name, claim);
}

static void settle_note(struct request_slot *slot, uint64_t context) {
    if (slot->note)
        core.settle_note(slot->note, context);
    slot->note = NULL;
}

uint32_t request_endpoint_so_far(struct request_slot *slot) {
    uint32_t endpoint = endpoint_of(slot);
    settle_note(slot, slot_handle(slot) | endpoint);
    return endpoint;
}

/* Adds a request to its endpoint's totals. Returns how long it took. */
static int64_t book(struct request_slot *slot, bool failed) {
    slot->has_ended = true;
    slot->end_ns = clock_now_ns();
    slot->endpoint = (uint16_t)endpoint_of(slot);
    struct endpoint *endpoint = endpoint_at(slot->endpoint);
    int64_t duration_ns = slot->end_ns - slot->start_ns;
    endpoint->latencies[latency_bucket(duration_ns)]++;
    endpoint->total_ns += duration_ns;
    if (failed)
        endpoint->errors++;
    for (int64_t most = endpoint->max_ns; duration_ns > most;)
        most = atomic_compare_exchange_weak(&endpoint->max_ns, &most, duration_ns) ? duration_ns
                                                                                   : most;
    for (enum request_sum sum = 0; sum < REQUEST_SUM_COUNT; sum++)
        endpoint_add(endpoint, sum, slot->sums[sum]);
    endpoint_note_news(endpoint);
    return duration_ns;
}

static void abandon(struct request_slot *slot) {
    book(slot, false);
    settle_note(slot, slot->endpoint);
    slot_remember(slot);
    core.abandoned++;
}

static bool is_within_one(int64_t thread) {
    uint64_t value = places_get(thread);
    return value != 0 && value <= HANDLE_MASK && slot_fate(value, 0).is_running;
}

uint64_t request_begin(int64_t thread, enum request_kind kind, const char *method,
                       const char *name) {
    struct gate_door *door = enter();
    if (!door)
        return 0;
    uint64_t request = 0;
    struct request_slot *slot =
        is_within_one(thread) ? NULL : slot_claim(thread, abandon, &request);
    if (slot) {
        if (kind == REQUEST_HTTP) {
            folding_path(method, name, slot->name);
        } else {
            folding_literal(method, name, slot->name);
            slot->endpoint = (uint16_t)endpoints_number(slot->name, CLAIM_NAMED);
            request |= slot->endpoint;
        }
        slot->start_ns = clock_now_ns();
        slot_unlock(slot);
        places_cover(thread, request);
    }
    gate_leave(door);
    return request;
}

uint64_t request_enter(int64_t thread, uint64_t request) {
    struct gate_door *door = request ? enter() : NULL;
    if (!door)
        return 0;
    request = slots_are_used && !is_within_one(thread) ? request & HANDLE_MASK : 0;
    if (request) {
        slot_watch(request);
        places_cover(thread, request);
    }
    gate_leave(door);
    return request;
}

void request_leave(int64_t thread, uint64_t request) {
    struct gate_door *door = request ? enter() : NULL;
    if (!door)
        return;
    if (handle_serial(places_get(thread)) == handle_serial(request)) {
        slot_watch(request); /* If it goes on, its handle is kept somewhere. */
        places_uncover(thread);
    }
    gate_leave(door);
}

uint64_t request_swap(int64_t thread, uint64_t value) {
    struct gate_door *door = enter();
    if (!door)
        return 0;
    uint64_t before = places_get(thread);
    if (slots_are_used)
        places_set(thread, value);
    gate_leave(door);
    return before;
}

uint64_t request_hand_over(int64_t thread, bool is_for_later) {
    struct gate_door *door = enter();
    if (!door)
        return 0;
    uint64_t request = request_current(thread);
    if (request && (!slot_watch(request) || is_for_later)) {
        struct request_fate fate = slot_fate(request, clock_now_ns());
        bool goes_on = fate.is_running || (!is_for_later && fate.ended_ago_s <= HAND_OVER_SECONDS);
        request = goes_on ? request | fate.endpoint : 0;
    }
    gate_leave(door);
    return request;
}

void request_bequeath(int64_t parent, int64_t child) {
    struct gate_door *door = enter();
    if (!door)
        return;
    uint64_t request = request_hand_over(parent, false);
    if (request) {
        places_set(child, request | PLACE_INHERITED);
        places_swap_start(child, clock_now_ns());
    }
    gate_leave(door);
}

void request_arrive(int64_t thread) {
    struct gate_door *door = enter();
    if (!door)
        return;
    int64_t started_ns = places_swap_start(thread, 0);
    if (started_ns)
        request_add(request_current(thread), SUM_QUEUE_NS, clock_now_ns() - started_ns, 1);
    gate_leave(door);
}

void request_end(int64_t thread, uint64_t request, int status, bool failed) {
    struct hold held;
    if (!hold(request, &held))
        return;
    struct request_slot *slot = held.slot;
    failed |= slot->has_failed || status >= FIRST_ERROR_STATUS;
    slot->status = status > 0 && status <= UINT16_MAX ? (uint16_t)status : 0;
    slot->outcome = failed ? OUTCOME_FAILED : OUTCOME_OK;
    int64_t duration_ns = book(slot, failed);
    slot->stands_for = slot->is_in_file ? 1
                                        : keeping_draw(endpoint_at(slot->endpoint),
                                                       handle_serial(request), duration_ns, failed);
    settle_note(slot, slot->stands_for ? slot_handle(slot) : slot->endpoint);
    /* What the thread does until it leaves must find the endpoint too. */
    uint64_t here = places_get(thread);
    bool is_here = handle_serial(here) == handle_serial(request);
    if (is_here && handle_endpoint(here) == 0)
        places_set(thread, here | slot->endpoint);
    if (slot->stands_for || slot->is_watched || !is_here)
        slot_remember(slot);
    if (slot->stands_for) {
        slot->ended_on = threads_current();
        virtual_current(&slot->ended_on_virtual);
        slot_unlock(slot);
    } else {
        slot_free(slot);
    }
    gate_leave(held.door);
}

void request_fail(uint64_t request) {
    struct hold held;
    if (!hold(request, &held))
        return;
    held.slot->has_failed = true;
    let_go(held);
}

void request_route(uint64_t request, const char *route) {
    struct hold held;
    if (!hold(request, &held))
        return;
    struct request_slot *slot = held.slot;
    if (!slot->endpoint && route) {
        char name[ENDPOINT_NAME_BYTES];
        size_t path = strcspn(slot->name, "/");
        slot->name[path > 0 ? path - 1 : 0] = 0; /* Which leaves the method. */
        folding_literal(slot->name, route, name);
        slot->endpoint = (uint16_t)endpoints_number(name, CLAIM_NAMED);
    }
    slot->endpoint = (uint16_t)endpoint_of(slot);
    let_go(held);
}

/* As in 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01. */
void request_trace(uint64_t request, const char *traceparent) {
    static const char DIGITS[] = "0123456789abcdef";
    struct hold held;
    if (!traceparent || strspn(traceparent, DIGITS) != 2 || traceparent[2] != '-' ||
        strspn(traceparent + 3, DIGITS) != TRACE_ID_DIGITS ||
        traceparent[3 + TRACE_ID_DIGITS] != '-' || !hold(request, &held))
        return;
    memcpy(held.slot->trace_id, traceparent + 3, TRACE_ID_DIGITS);
    held.slot->trace_id[TRACE_ID_DIGITS] = 0;
    let_go(held);
}

static void remove_label(char *labels, const char *key) {
    size_t size = strlen(key);
    for (char *line = labels; *line; line = strchr(line, '\n') + 1) {
        if (strncmp(line, key, size) == 0 && line[size] == '=') {
            const char *next = strchr(line, '\n') + 1;
            memmove(line, next, strlen(next) + 1);
            return;
        }
    }
}

void request_label(uint64_t request, const char *key, const char *value) {
    struct hold held;
    if (!key || !hold(request, &held))
        return;
    char *labels = held.slot->labels;
    if (!held.slot->has_labels)
        labels[0] = 0;
    held.slot->has_labels = true;
    char name[LABELS_BYTES];
    size_t name_size = strnlen(key, sizeof name - 1);
    for (size_t i = 0; i < name_size; i++)
        name[i] = (char)((uint8_t)key[i] < ' ' || key[i] == '=' ? '_' : key[i]);
    name[name_size] = 0;
    remove_label(labels, name);
    size_t size = strlen(labels);
    if (value && size + name_size + strnlen(value, LABELS_BYTES) + 2 < LABELS_BYTES) {
        const char *parts[] = {name, value};
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            for (const char *at = parts[i]; *at; at++)
                labels[size++] = (char)((uint8_t)*at < ' ' ? ' ' : *at);
            labels[size++] = "=\n"[i];
        }
        labels[size] = 0;
    }
    let_go(held);
}

/* `slot` is the request's, locked, or NULL. */
static void add_sums(struct request_slot *slot, uint64_t request, enum request_sum first,
                     const int64_t *amounts, size_t count) {
    uint32_t endpoint = !slot             ? slot_recall(request, 0).endpoint
                        : slot->has_ended ? slot->endpoint
                                          : 0;
    for (size_t i = 0; i < count; i++) {
        if (slot)
            slot->sums[first + i] += amounts[i];
        if (endpoint)
            endpoint_add(endpoint_at(endpoint), first + i, amounts[i]);
    }
    if (slot)
        slot_unlock(slot);
}

void request_add_sum(uint64_t request, enum request_sum sum, int64_t amount) {
    add_sums(slot_lock(request), request, sum, &amount, 1);
}

void request_charge(const struct thread_record *self, enum request_sum sum, int64_t amount) {
    uint64_t request = slots_are_used ? request_current(key_of(self, virtual_current_id())) : 0;
    if (request)
        add_sums(slot_try_lock(request), request, sum, &amount, 1);
}

void request_add(uint64_t request, enum request_sum time, int64_t ns, int64_t count) {
    struct gate_door *door = request && time < SUM_CPU_NS && time % 2 == 0 ? enter() : NULL;
    if (!door)
        return;
    add_sums(slot_lock(request), request, time, (const int64_t[]){ns, count}, 2);
    gate_leave(door);
}

uint64_t request_endpoint(uint64_t request) {
    struct gate_door *door = request ? enter() : NULL;
    if (!door)
        return 0;
    uint32_t endpoint = slot_fate(request, 0).endpoint;
    gate_leave(door);
    return endpoint;
}

bool request_add_noted(uint64_t request, enum request_sum time, int64_t ns, int64_t count,
                       bool (*update)(void **note, void *argument), void *argument) {
    if (!core.is_open)
        return false;
    struct request_slot *slot = slot_lock(request);
    bool is_running = slot && !slot->has_ended;
    bool is_noted = is_running && update(&slot->note, argument);
    if (is_running && !is_noted) {
        slot->is_watched = true; /* The sums have its handle. */
        request_endpoint_so_far(slot);
        is_noted = update(&slot->note, argument);
    }
    add_sums(slot, request, time, (const int64_t[]){ns, count}, 2);
    return is_noted;
}

void request_settle_notes_with(void (*settle)(void *note, uint64_t context)) {
    core.settle_note = settle;
}
