#include "agent/sources/alloc/pace.h"

#include "agent/sources/source.h"
#include "os/clock.h"

#include <stdatomic.h>

/* How far back the rate of allocation is remembered. */
#define MEMORY_NS (300 * NS_PER_MS)

enum {
    MIN_INTERVAL = 8,
    MAX_INTERVAL = 1 << 30,
    /* The JVM and the recorder spend as much on a sample as can be timed here, and this on top. */
    UNTIMED_COST_NS = 2000,
    MAX_COST_NS = 100000, /* Beyond that the thread was preempted. */
    BYTES_PER_SUM = 24,   /* In the file. */
    FLUSHES_PER_SECOND = 2,
    STACK_BITS = 16384,
};

struct limits {
    double core_share, eager_core_share;
    double least_rate, most_rate; /* Samples a second. */
};

static const struct limits USUAL = {0.002, 0.04, 100, 10000};
static const struct limits WANTED = {0.03, 0.08, 1000, 20000};
static const struct limits GIVEN = {1, 1, 50000, 50000};

static struct {
    const struct limits *limits;
    uint64_t finest;
    double sums_per_flush;
    int64_t start_ns;
    int64_t tick_ns;

    _Atomic uint64_t recent_bytes;
    _Atomic uint64_t recent_cost_ns;
    _Atomic uint64_t recent_samples;
    _Atomic uint32_t rate;
    _Atomic uint32_t useful_rate;
    _Atomic uint32_t doublings; /* Of the interval, while the recorder is behind. */

    uint32_t flush_samples;
    uint32_t flush_stacks;
    uint64_t stack_bits[STACK_BITS / 64];
} pace;

static uint32_t within_limits(double rate) {
    const struct limits *limits = pace.limits;
    return (uint32_t)(rate < limits->least_rate  ? limits->least_rate
                      : rate > limits->most_rate ? limits->most_rate
                                                 : rate);
}

void pace_start(const struct plan *plan) {
    const struct source_plan *alloc = &plan->sources[SOURCE_ID_ALLOC];
    bool is_wanted =
        plan_wants_detail(plan, SOURCE_ID_ALLOC) || plan_wants_detail(plan, SOURCE_ID_LIVE);
    memset(&pace, 0, sizeof pace);
    pace.limits = alloc->setting_is_given ? &GIVEN : is_wanted ? &WANTED : &USUAL;
    pace.finest = max_u64((uint64_t)alloc->setting, MIN_INTERVAL);
    pace.sums_per_flush =
        (double)plan_bytes_per_second(plan, SOURCE_ID_ALLOC) / FLUSHES_PER_SECOND / BYTES_PER_SUM;
    pace.start_ns = pace.tick_ns = clock_now_ns();
    pace.useful_rate = within_limits(pace.limits->most_rate);
    pace.rate = within_limits(pace.limits->most_rate / 4);
}

uint64_t pace_interval(void) {
    uint64_t samples = (uint64_t)pace.rate * MEMORY_NS / NS_PER_S;
    uint64_t usual = max_u64(pace.finest, min_u64(pace.recent_bytes / samples, MAX_INTERVAL));
    return max_u64(usual, min_u64(usual << pace.doublings, MAX_INTERVAL));
}

void pace_set_backlog(unsigned lanes) {
    if (pace.doublings != lanes)
        pace.doublings = lanes;
}

void pace_count_sample(uint64_t weight, int64_t cost_ns) {
    /* A huge array costs one sample, like any other object. */
    pace.recent_bytes += min_u64(weight, pace_interval());
    pace.recent_cost_ns += 2 * min_u64((uint64_t)cost_ns, MAX_COST_NS) + UNTIMED_COST_NS;
    pace.recent_samples++;
}

static void fade(_Atomic uint64_t *sum, double share) {
    *sum -= (uint64_t)((double)*sum * share);
}

void pace_tick(void) {
    int64_t now_ns = clock_now_ns();
    double share = (double)(now_ns - pace.tick_ns) / (double)(now_ns - pace.tick_ns + MEMORY_NS);
    pace.tick_ns = now_ns;
    fade(&pace.recent_bytes, share);
    if (pace.recent_samples < 32)
        return;
    double cost_s = (double)pace.recent_cost_ns / (double)pace.recent_samples / NS_PER_S;
    double cores = now_ns - pace.start_ns < SOURCE_EAGER_NS ? pace.limits->eager_core_share
                                                            : pace.limits->core_share;
    pace.rate = min_u64(within_limits(cores / cost_s), pace.useful_rate);
    fade(&pace.recent_cost_ns, share);
    fade(&pace.recent_samples, share);
}

void pace_count_stack(uint64_t hash) {
    uint64_t *word = &pace.stack_bits[hash % STACK_BITS / 64];
    pace.flush_samples++;
    pace.flush_stacks += !(*word >> hash % 64 & 1);
    *word |= UINT64_C(1) << hash % 64;
}

void pace_flush(void) {
    pace.doublings = 0;
    if (pace.flush_samples == 0)
        return;
    double room = pace.sums_per_flush / pace.flush_stacks;
    double rate = room < 1 ? pace.flush_samples * FLUSHES_PER_SECOND * room
                           : pace.useful_rate * (room < 2 ? room : 2);
    /* Stacks that recur are summed, and gain from more samples however many others there are. */
    double recurring = 1 - (double)pace.flush_stacks / pace.flush_samples;
    double worthwhile = recurring * pace.limits->most_rate / 4;
    pace.useful_rate = within_limits(rate > worthwhile ? rate : worthwhile);
    pace.flush_samples = pace.flush_stacks = 0;
    memset(pace.stack_bits, 0, sizeof pace.stack_bits);
}
