#include "agent/requests/slots.h"

#include "base/hash.h"

#include <sched.h>
#include <sys/mman.h>

enum {
    FIRST_LIMIT = 128,
    TRIES = 16,
    SPINS = 500,
    HINTS = 1024,
    OUTCOME_LINES = 1 << 15,
    OUTCOME_WAYS = 7,
    SECOND_BITS = 16, /* Of the time of its end, in an outcome. */
};

/* An outcome is, from the lowest bit: the endpoint, whether it was kept, the second, the serial. */
enum { SECOND_SHIFT = HANDLE_ENDPOINT_BITS + 1, SERIAL_SHIFT = SECOND_SHIFT + SECOND_BITS };

struct tables {
    struct request_slot slots[SLOTS_MAX];
    struct outcome_line {
        _Atomic uint64_t turn;
        _Atomic uint64_t outcomes[OUTCOME_WAYS];
    } lines[OUTCOME_LINES];
    _Atomic uint16_t hints[HINTS]; /* From a thread's id to its usual slot. */
};

atomic_bool slots_are_used;

static struct {
    struct tables *tables;
    uint64_t first_serial;
    _Atomic uint32_t limit; /* A power of two. No slot from here on has been used. */
    _Alignas(64) _Atomic uint64_t last_serial; /* It goes on from one recording to the next. */
    _Atomic uint32_t cursor;
} pool;

bool slots_open(struct error *err) {
    void *tables = mmap(NULL, sizeof *pool.tables, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (tables == MAP_FAILED)
        return error_errno(err, "no memory for requests");
    madvise(tables, sizeof *pool.tables, MADV_NOHUGEPAGE);
    pool.tables = tables;
    pool.first_serial = pool.last_serial + 1;
    pool.limit = FIRST_LIMIT;
    return true;
}

void slots_close(void) {
    slots_are_used = false;
    munmap(pool.tables, sizeof *pool.tables);
    pool.tables = NULL;
}

size_t slots_memory_in_use(void) {
    uint64_t pages = pool.last_serial + 1 - pool.first_serial;
    return pool.limit * sizeof(struct request_slot) +
           min_u64(pages * 4 * KIB, sizeof pool.tables->lines);
}

static bool take(struct request_slot *slot, uint64_t expected, uint64_t serial) {
    return atomic_load_explicit(&slot->state, memory_order_relaxed) == expected &&
           atomic_compare_exchange_strong(&slot->state, &expected, serial * 2 + 1);
}

static struct request_slot *take_from_oldest(uint64_t serial,
                                             void (*abandon)(struct request_slot *slot)) {
    struct request_slot *oldest = NULL;
    uint64_t oldest_state = UINT64_MAX;
    for (size_t i = 0; i < TRIES; i++) {
        struct request_slot *slot = &pool.tables->slots[hash_mix(serial, i) % SLOTS_MAX];
        uint64_t state = slot->state;
        if (state % 2 == 0 && state < oldest_state && (state == 0 || !slot->has_ended)) {
            oldest = slot;
            oldest_state = state;
        }
    }
    if (!oldest || !take(oldest, oldest_state, oldest_state / 2))
        return NULL;
    if (oldest_state != 0 && oldest->has_ended) {
        slot_unlock(oldest);
        return NULL;
    }
    if (oldest_state != 0)
        abandon(oldest);
    oldest->state = serial * 2 + 1;
    return oldest;
}

static struct request_slot *take_any(int64_t thread, uint64_t serial,
                                     void (*abandon)(struct request_slot *slot)) {
    /* A thread that serves one request after another keeps finding the same slot, in its cache. */
    _Atomic uint16_t *hint = &pool.tables->hints[(uint64_t)thread % HINTS];
    struct request_slot *slot = &pool.tables->slots[((uint64_t)thread + *hint) & (pool.limit - 1)];
    for (uint32_t tries = 1; tries < 16 * TRIES; tries++) {
        if (take(slot, 0, serial)) {
            if (tries > 1) /* Its last is taken, and may stay so until the next flush. */
                *hint = (uint16_t)(slot - pool.tables->slots - thread);
            return slot;
        }
        uint32_t limit = pool.limit;
        if (tries % TRIES == 0 && limit == SLOTS_MAX && (slot = take_from_oldest(serial, abandon)))
            return slot;
        if (tries % TRIES == 0 && limit < SLOTS_MAX &&
            atomic_compare_exchange_strong(&pool.limit, &limit, limit * 2))
            limit *= 2;
        slot = &pool.tables->slots[hash_mix(0, pool.cursor++) % limit];
    }
    return NULL;
}

struct request_slot *slot_claim(int64_t thread, void (*abandon)(struct request_slot *slot),
                                uint64_t *handle) {
    if (!slots_are_used)
        slots_are_used = true;
    struct request_slot *slot = take_any(thread, ++pool.last_serial, abandon);
    if (!slot)
        return NULL;
    atomic_store_explicit(&slot->is_watched, false, memory_order_relaxed);
    size_t from = offsetof(struct request_slot, is_in_file);
    /* In small pieces, which become plain stores: a string instruction takes long to start. */
    memset((char *)slot + from, 0, offsetof(struct request_slot, sums) - from);
    memset(slot->sums, 0, SUM_CPU_NS * sizeof *slot->sums);
    memset(slot->sums + SUM_CPU_NS, 0, (REQUEST_SUM_COUNT - SUM_CPU_NS) * sizeof *slot->sums);
    slot->trace_id[0] = 0;
    *handle = slot_handle(slot);
    return slot;
}

struct request_slot *slot_try_lock(uint64_t handle) {
    uint64_t serial = handle_serial(handle);
    struct request_slot *slot = &pool.tables->slots[handle_slot(handle)];
    for (unsigned spins = 0; spins < SPINS && serial != 0 && slot->state / 2 == serial; spins++) {
        if (take(slot, serial * 2, serial))
            return slot;
    }
    return NULL;
}

static bool has_slot(uint64_t handle) {
    uint64_t serial = handle_serial(handle);
    return serial != 0 && pool.tables->slots[handle_slot(handle)].state / 2 == serial;
}

struct request_slot *slot_lock(uint64_t handle) {
    struct request_slot *slot;
    while (!(slot = slot_try_lock(handle)) && has_slot(handle))
        sched_yield();
    return slot;
}

void slot_unlock(struct request_slot *slot) {
    atomic_store_explicit(&slot->state, slot->state - 1, memory_order_release);
}

void slot_free(struct request_slot *slot) {
    atomic_store_explicit(&slot->state, 0, memory_order_release);
}

uint64_t slot_handle(const struct request_slot *slot) {
    return handle_of(slot->state / 2, (uint32_t)(slot - pool.tables->slots), slot->endpoint);
}

bool slot_watch(uint64_t handle) {
    struct request_slot *slot = &pool.tables->slots[handle_slot(handle)];
    if (!has_slot(handle))
        return false;
    if (!slot->is_watched)
        slot->is_watched = true;
    return true;
}

void slots_visit(void (*visit)(struct request_slot *slot, void *context), void *context) {
    for (uint32_t i = 0; i < pool.limit; i++) {
        struct request_slot *slot = slot_lock(handle_of(pool.tables->slots[i].state / 2, i, 0));
        if (slot)
            visit(slot, context);
    }
}

static struct outcome_line *line_of(uint64_t serial) {
    return &pool.tables->lines[hash_mix(0, serial) % OUTCOME_LINES];
}

static uint64_t second_of(int64_t ns) {
    return (uint64_t)(ns / NS_PER_S) % (1U << SECOND_BITS);
}

void slot_remember(const struct request_slot *slot) {
    uint64_t serial = slot->state / 2;
    struct outcome_line *line = line_of(serial);
    uint64_t outcome = serial << SERIAL_SHIFT | second_of(slot->end_ns) << SECOND_SHIFT |
                       (uint64_t)(slot->stands_for > 0) << HANDLE_ENDPOINT_BITS | slot->endpoint;
    atomic_store_explicit(&line->outcomes[line->turn++ % OUTCOME_WAYS], outcome,
                          memory_order_release);
}

struct request_fate slot_fate(uint64_t handle, int64_t now_ns) {
    struct request_slot *slot = slot_lock(handle);
    if (!slot)
        return slot_recall(handle, now_ns);
    struct request_fate fate = {slot->endpoint, !slot->has_ended, slot->stands_for > 0};
    slot_unlock(slot);
    return fate;
}

struct request_fate slot_recall(uint64_t handle, int64_t now_ns) {
    uint64_t serial = handle_serial(handle);
    struct request_fate fate = {.ended_ago_s = INT32_MAX};
    if (serial != 0 && serial < pool.first_serial)
        return fate;
    fate.endpoint = handle_endpoint(handle);
    for (size_t way = 0; serial != 0 && way < OUTCOME_WAYS; way++) {
        uint64_t outcome = line_of(serial)->outcomes[way];
        if (outcome >> SERIAL_SHIFT != serial)
            continue;
        fate.endpoint = handle_endpoint(outcome);
        fate.is_kept = outcome >> HANDLE_ENDPOINT_BITS & 1;
        /* The caller may have read the clock just before the request ended. */
        uint64_t seconds = second_of(now_ns) + 1 - (outcome >> SECOND_SHIFT);
        fate.ended_ago_s = (int64_t)(seconds % (1U << SECOND_BITS)) - 1;
    }
    return fate;
}
