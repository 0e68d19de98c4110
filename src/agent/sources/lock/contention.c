#include "agent/sources/lock/contention.h"

#include "base/hash.h"

enum { WAYS = 4, MAX_SPINS = 200 };
#define WAITERS_MASK UINT64_C(0xfffff)

static uint64_t tag_of(uint64_t lock) {
    return hash_mix(0, lock) & ~WAITERS_MASK;
}

static struct contention *way_of(struct contentions *table, uint64_t tag, size_t way) {
    return &table->locks[((tag >> 40) + way) % CONTENTION_LOCKS];
}

struct contention *contention_find(struct contentions *table, uint64_t lock) {
    uint64_t tag = tag_of(lock);
    for (size_t way = 0; way < WAYS; way++) {
        struct contention *contention = way_of(table, tag, way);
        uint64_t state = contention->state;
        if ((state & ~WAITERS_MASK) == tag && state != tag)
            return contention;
    }
    return NULL;
}

struct contention *contention_join(struct contentions *table, uint64_t lock, int64_t now_ns) {
    uint64_t tag = tag_of(lock);
    struct contention *known = contention_find(table, lock);
    for (size_t way = 0; way < WAYS; way++) {
        struct contention *contention = known && way == 0 ? known : way_of(table, tag, way);
        uint64_t state = contention->state;
        while (!(state & WAITERS_MASK) || (state & ~WAITERS_MASK) == tag) {
            uint64_t waiters = state & WAITERS_MASK;
            if (!atomic_compare_exchange_weak(&contention->state, &state, tag + waiters + 1))
                continue;
            if (waiters == 0)
                atomic_store_explicit(&contention->held_since_ns, now_ns, memory_order_relaxed);
            return contention;
        }
    }
    return NULL;
}

void contention_leave(struct contention *contention) {
    contention->state--;
}

static bool try_lock(struct contention *contention) {
    for (size_t spins = 0; spins < MAX_SPINS; spins++) {
        if (!contention->is_busy && !atomic_exchange(&contention->is_busy, true))
            return true;
    }
    return false;
}

static void unlock(struct contention *contention) {
    atomic_store_explicit(&contention->is_busy, false, memory_order_release);
}

/* One over an exponential variate: the largest product of a length and such a number is each one's
 * with a chance in proportion to its length. The agent has no libm, hence the series. */
static float draw_luck(uint64_t seed) {
    uint64_t bits = hash_mix(hash_mix(0, seed), seed) | 1;
    int halvings = __builtin_clzll(bits);
    double mantissa = (double)(bits << halvings >> 11) * 0x1p-53;
    double z = (1 - mantissa) / (1 + mantissa);
    return (float)(1 / (halvings * 0.693147 + 2 * z * (1 + z * z / 3)));
}

static float priority_since(const struct hold *hold, int64_t since_ns) {
    return (float)(hold->end_ns - (hold->start_ns > since_ns ? hold->start_ns : since_ns)) *
           hold->luck;
}

void contention_release(struct contention *contention, uint32_t serial, int64_t now_ns) {
    struct hold hold = {contention->held_since_ns, now_ns, draw_luck((uint64_t)now_ns), serial};
    atomic_store_explicit(&contention->held_since_ns, now_ns, memory_order_relaxed);
    atomic_store_explicit(&contention->released_ns, now_ns, memory_order_relaxed);
    if (!try_lock(contention))
        return;
    uint32_t count = contention->hold_count;
    while (count > 0 &&
           priority_since(&contention->holds[count - 1], 0) <= priority_since(&hold, 0))
        count--;
    /* Of n holds about ln n are kept, so the oldest of a full list is thousands of holds ago. */
    if (count == CONTENTION_HOLDS)
        memmove(&contention->holds[0], &contention->holds[1], --count * sizeof hold);
    contention->holds[count] = hold;
    contention->hold_count = count + 1;
    unlock(contention);
}

uint32_t contention_blame(struct contention *contention, int64_t since_ns) {
    if (contention->released_ns <= since_ns || !try_lock(contention))
        return 0;
    uint32_t serial = 0;
    float best = 0;
    for (size_t i = 0; i < contention->hold_count; i++) {
        float priority = priority_since(&contention->holds[i], since_ns);
        serial = priority > best ? contention->holds[i].serial : serial;
        best = priority > best ? priority : best;
    }
    unlock(contention);
    return serial;
}
