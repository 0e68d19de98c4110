#include "agent/sources/lock/throttle.h"

#include "base/hash.h"

#define WINDOW_NS (200 * NS_PER_MS)
/* One burst must not make the rest of its window coarse, so the factor grows in steps. */
enum { MAX_GROWTH = 4, MAX_FACTOR = 1 << 16 };

static void adapt(struct throttle *throttle, int64_t start_ns, int64_t now_ns) {
    if (now_ns <= start_ns ||
        !atomic_compare_exchange_strong(&throttle->window_start_ns, &start_ns, now_ns))
        return;
    throttle->kept = 0;
    uint64_t count = atomic_exchange(&throttle->count, 0);
    uint64_t total_ns = atomic_exchange(&throttle->total_ns, 0);
    double allowed = (double)(now_ns - start_ns) / NS_PER_S * throttle->per_second;
    uint64_t factor = min_u64((uint64_t)((double)count / allowed) + 1,
                              min_u64(max_u64(throttle->max_factor, 1) * MAX_GROWTH, MAX_FACTOR));
    throttle->price_ns = count ? (int64_t)(total_ns / count * factor) : 0;
    throttle->max_factor = (uint32_t)factor;
}

static float uniform(int64_t now_ns) {
    return (float)(hash_mix(hash_mix(0, (uint64_t)now_ns), 0) >> 40) * 0x1p-24F;
}

/* The steps are 1 on average, but vary, so that a workload with a period cannot fool it. */
static bool has_turn(float *turn, uint64_t factor, int64_t now_ns) {
    *turn = (*turn > 0 ? *turn : uniform(now_ns)) - 1 / (float)factor;
    if (*turn > 0)
        return false;
    *turn += 0.5F + uniform(~now_ns);
    return true;
}

uint32_t throttle_draw(struct throttle *throttle, float *turn, int64_t length_ns, int64_t now_ns) {
    int64_t start_ns = throttle->window_start_ns;
    if (now_ns - start_ns > WINDOW_NS)
        adapt(throttle, start_ns, now_ns);
    uint64_t length = length_ns > 0 ? (uint64_t)length_ns : 1;
    uint64_t factor =
        max_u64(min_u64((uint64_t)throttle->price_ns / length, throttle->max_factor), 1);
    if (factor > 1 && !has_turn(turn, factor, now_ns))
        return 0;
    throttle->count += factor;
    throttle->total_ns += factor * length;
    if (++throttle->kept > (uint64_t)(2 * WINDOW_NS * throttle->per_second / NS_PER_S))
        adapt(throttle, throttle->window_start_ns, now_ns);
    return (uint32_t)factor;
}
