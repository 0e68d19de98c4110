#include "agent/requests/keeping.h"

#include "base/hash.h"

enum { USUAL, SLOW, FAILED, PURSE_COUNT };
static const double SHARES[PURSE_COUNT] = {0.6, 0.25, 0.15};

/* Slow is some octaves above the endpoint's median, but never below the first of these. Until the
 * median is known, it is from the second on. */
#define NEVER_SLOW_NS NS_PER_MS
#define SURELY_SLOW_NS (20 * NS_PER_MS)

enum {
    BURST_SECONDS = 120,
    MAX_FREE_PER_FLUSH = 6000, /* Until then they hold their slots. */
    FIRST_LEVEL = 8,
    SAVINGS_FLUSHES = 32, /* Over which left-over credit is spent on sampling. */
    LEAST_FOR_SLOW = 50,  /* Requests from which to tell what is slow. */
    SLOW_OCTAVES = 2,
    FILLING_ROUNDS = 6,
};

static struct purse {
    _Alignas(64) _Atomic int64_t free; /* How many more are kept without a draw. */
    _Atomic double level;              /* How many of each stratum are kept after those. */
    _Atomic int64_t kept;
    double credit;
    double per_second;
} purses[PURSE_COUNT];

void keeping_open(double requests_per_second) {
    for (size_t i = 0; i < PURSE_COUNT; i++) {
        double per_second = requests_per_second * SHARES[i];
        purses[i] = (struct purse){MAX_FREE_PER_FLUSH, FIRST_LEVEL, 0, per_second * BURST_SECONDS,
                                   per_second};
    }
}

static uint32_t octave_of(int64_t ns) {
    return latency_bucket(ns) / LATENCY_STEPS;
}

static size_t purse_for(const struct endpoint *endpoint, uint32_t octave, bool failed) {
    uint32_t slow_octave = endpoint->slow_octave;
    return failed                                                              ? FAILED
           : octave >= (slow_octave ? slow_octave : octave_of(SURELY_SLOW_NS)) ? SLOW
                                                                               : USUAL;
}

uint32_t keeping_draw(struct endpoint *endpoint, uint64_t serial, int64_t duration_ns,
                      bool failed) {
    uint32_t octave = octave_of(duration_ns);
    struct stratum *stratum = &endpoint->strata[octave][failed];
    struct purse *purse = &purses[purse_for(endpoint, octave, failed)];
    /* A crowd that grows beyond its last size is thinned more and more as it does. */
    uint32_t count = ++stratum->count;
    double crowd = (double)max_u64(count, stratum->last_count) / purse->level;
    uint32_t one_in = (purse->free > 0 && purse->free-- > 0) || crowd <= 1 ? 1
                      : crowd < INT32_MAX                                  ? (uint32_t)crowd + 1
                                                                           : INT32_MAX;
    if (hash_mix(hash_mix(0, serial), serial) % one_in != 0)
        return 0;
    purse->kept++;
    return one_in;
}

/* Ends the endpoint's period, and adds its requests to what each purse was asked for. */
static void close_period(struct endpoint *endpoint, double demand[PURSE_COUNT]) {
    uint64_t counts[LATENCY_OCTAVES] = {0};
    uint64_t total = 0;
    for (uint32_t octave = 0; octave < LATENCY_OCTAVES; octave++) {
        for (size_t failed = 0; failed < 2; failed++) {
            struct stratum *stratum = &endpoint->strata[octave][failed];
            if (!stratum->count && !stratum->last_count)
                continue;
            stratum->last_count = atomic_exchange(&stratum->count, 0);
            demand[purse_for(endpoint, octave, failed)] += stratum->last_count;
            counts[octave] += stratum->last_count;
            total += stratum->last_count;
        }
    }
    uint32_t octave = 0;
    for (uint64_t below = 0; total >= LEAST_FOR_SLOW && below * 2 < total; octave++)
        below += counts[octave];
    if (octave > 0)
        endpoint->slow_octave =
            (uint32_t)max_u64(octave - 1 + SLOW_OCTAVES, octave_of(NEVER_SLOW_NS));
}

/* How many would have been kept in the last period, at this level. */
static double spending(size_t purse, double level) {
    double kept = 0;
    for (uint32_t number = 1; number < endpoints_end(); number++) {
        const struct endpoint *endpoint = endpoint_at(number);
        for (uint32_t i = 0; i < 2 * LATENCY_OCTAVES; i++) {
            uint32_t count = endpoint->strata[i / 2][i % 2].last_count;
            if (count > 0 && purse_for(endpoint, i / 2, i % 2) == purse)
                kept += count < level ? count : level;
        }
    }
    return kept;
}

void keeping_review(int64_t elapsed_ns) {
    double demand[PURSE_COUNT] = {0};
    for (uint32_t number = 1; number < endpoints_end(); number++)
        close_period(endpoint_at(number), demand);
    for (size_t i = 0; i < PURSE_COUNT; i++) {
        struct purse *purse = &purses[i];
        double earned = purse->per_second * (double)elapsed_ns / NS_PER_S;
        double most = purse->per_second * BURST_SECONDS;
        double credit = purse->credit + earned - (double)atomic_exchange(&purse->kept, 0);
        purse->credit = credit < 0 ? 0 : credit > most ? most : credit;
        double free = purse->credit < MAX_FREE_PER_FLUSH ? purse->credit : MAX_FREE_PER_FLUSH;
        purse->free = demand[i] <= free ? (int64_t)free : 0;
        double allowance = purse->per_second / 2 + free / SAVINGS_FLUSHES;
        double level = demand[i] > allowance ? purse->level : FIRST_LEVEL;
        for (int round = 0; demand[i] > allowance && round < FILLING_ROUNDS; round++) {
            level *= allowance / (spending(i, level) + 1e-9);
            level = level < allowance ? level : allowance;
        }
        purse->level = level;
    }
}
