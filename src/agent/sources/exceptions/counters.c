#include "agent/sources/exceptions/counters.h"

#include "base/hash.h"
#include "os/clock.h"
#include "os/pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    MAX_CLASSES = COUNTERS_SLOTS * 3 / 4,
    /* A counter is the credits granted so far, above those left as a signed number. */
    CREDIT_BITS = 24,
    MAX_DOUBLINGS = 20,
    /* Grants grow by steps, since the part of one that a review cuts short has no sample of its
       own. */
    MAX_STEP = 3,
    /* Each class may have a burst of stacks at once. Those beyond that share a rate. */
    BURST_SAMPLES = 10000,
    MAX_SHARERS = 200,
    /* For every so many samples that a class is over its allowance, the gaps between them double.
     */
    SAMPLES_PER_DOUBLING = 16,
};

struct table {
    /* The hook's part. */
    _Atomic uint64_t keys[COUNTERS_SLOTS];
    _Atomic uint64_t counters[COUNTERS_STRIPES][COUNTERS_SLOTS + 1];

    _Atomic uint8_t doublings[COUNTERS_STRIPES][COUNTERS_SLOTS + 1]; /* Of the current grant. */
    struct {
        char *name;
        _Atomic int64_t paid_off_ns; /* When its samples so far will have been earned. */
    } classes[COUNTERS_SLOTS + 1];
    uint16_t slots[MAX_CLASSES + 1];
    _Atomic uint32_t count;
    _Atomic uint32_t sharers;
    int64_t sample_ns; /* The time in which one is earned. */
};

static struct table *table;
static pthread_mutex_t enrolment_lock = PTHREAD_MUTEX_INITIALIZER;

uintptr_t counters_open(int samples_per_second, struct error *err) {
    if (!table) {
        void *memory = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED) {
            error_errno(err, "no memory for counting exceptions");
            return 0;
        }
        madvise(memory, sizeof *table, MADV_NOHUGEPAGE);
        table = memory;
    }
    table->slots[0] = COUNTERS_OTHER;
    table->count = 1;
    table->sample_ns = NS_PER_S / samples_per_second;
    return (uintptr_t)table;
}

void counters_clear(void) {
    for (size_t i = 0; i < table->count; i++)
        free(table->classes[table->slots[i]].name);
    pages_clear(table, sizeof *table);
}

bool counters_are_full(void) {
    return table->count > MAX_CLASSES;
}

uint32_t counters_enrol(uint64_t key, uint32_t hash, char *name) {
    pthread_mutex_lock(&enrolment_lock);
    uint32_t slot = hash % COUNTERS_SLOTS;
    while (table->keys[slot] && table->keys[slot] != key)
        slot = (slot + 1) % COUNTERS_SLOTS;
    if (!table->keys[slot] && (!name || counters_are_full())) {
        slot = COUNTERS_OTHER;
    } else if (!table->keys[slot]) {
        table->classes[slot].name = name;
        table->slots[table->count] = (uint16_t)slot;
        table->count++;
        table->keys[slot] = key;
        name = NULL;
    }
    pthread_mutex_unlock(&enrolment_lock);
    free(name);
    return slot;
}

size_t counters_class_count(void) {
    return table->count;
}

uint32_t counters_slot_at(size_t index) {
    return table->slots[index];
}

const char *counters_name(uint32_t slot) {
    return table->classes[slot].name;
}

static int64_t credits_in(uint64_t counter) {
    return (int64_t)(counter << (64 - CREDIT_BITS)) >> (64 - CREDIT_BITS);
}

/* Exceptions on their way to the agent have taken the credits below 0. */
static uint64_t skipped_in(uint64_t counter) {
    int64_t credits = credits_in(counter);
    return ((counter - (uint64_t)credits) >> CREDIT_BITS) - (uint64_t)(credits > 0 ? credits : 0);
}

uint64_t counters_skipped(uint32_t slot, uint32_t stripe) {
    return skipped_in(table->counters[stripe][slot]);
}

int64_t counters_since(uint64_t reading, uint64_t before) {
    int64_t ahead = (int64_t)((reading - before) << CREDIT_BITS) >> CREDIT_BITS;
    return ahead > 0 ? ahead : 0;
}

static void set_credits(_Atomic uint64_t *counter, uint64_t credits, uint64_t more_skipped) {
    uint64_t old = *counter;
    while (!atomic_compare_exchange_weak(
        counter, &old, ((skipped_in(old) + more_skipped + credits) << CREDIT_BITS) + credits)) {
    }
}

static int64_t sample_cost_ns(void) {
    return table->sample_ns * (int64_t)max_u64(table->sharers, 1);
}

static int64_t excess_ns(uint32_t slot, int64_t now_ns) {
    return table->classes[slot].paid_off_ns - now_ns - BURST_SAMPLES * table->sample_ns;
}

bool counters_has_drawn(uint32_t slot, uint32_t stripe) {
    return table->doublings[stripe][slot] > 0;
}

void counters_after_sample(uint32_t slot, uint32_t stripe, bool was_lost, unsigned backlog) {
    _Atomic int64_t *paid_off_ns = &table->classes[slot].paid_off_ns;
    int64_t now_ns = clock_now_ns();
    if (*paid_off_ns < now_ns)
        *paid_off_ns = now_ns;
    int64_t excess = excess_ns(slot, now_ns);
    *paid_off_ns += excess > 0 ? sample_cost_ns() : table->sample_ns;
    uint64_t doublings = backlog;
    if (excess > 0)
        doublings += (uint64_t)(excess / sample_cost_ns() / SAMPLES_PER_DOUBLING) + 1;
    uint8_t before = table->doublings[stripe][slot];
    doublings = min_u64(min_u64(doublings, before + MAX_STEP), MAX_DOUBLINGS);
    if (doublings != before)
        table->doublings[stripe][slot] = (uint8_t)doublings;
    /* At random, or a loop that throws at several sites in turn would show only one. */
    uint64_t credits = hash_mix(hash_mix(0, (uint64_t)now_ns), slot) % (UINT64_C(1) << doublings);
    set_credits(&table->counters[stripe][slot], credits, was_lost);
}

void counters_review(bool takes_all) {
    int64_t now_ns = clock_now_ns();
    uint32_t sharers = 0;
    for (size_t i = 0; i < table->count; i++) {
        uint32_t slot = table->slots[i];
        bool is_storm = excess_ns(slot, now_ns) > 0;
        sharers += is_storm;
        for (size_t stripe = 0; (takes_all || !is_storm) && stripe < COUNTERS_STRIPES; stripe++) {
            if (table->doublings[stripe][slot] > 0)
                table->doublings[stripe][slot] = 0;
            if (credits_in(table->counters[stripe][slot]) > 0)
                set_credits(&table->counters[stripe][slot], 0, 0);
        }
    }
    table->sharers = (uint32_t)min_u64(sharers, MAX_SHARERS);
}
