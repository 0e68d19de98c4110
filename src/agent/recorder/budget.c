#include "agent/recorder/budget.h"

#include "base/hash.h"

#define PERIOD_NS (900 * NS_PER_MS)
enum { BURST_SECONDS = 8, MIN_BURST_BYTES = 32 << 10, EVENT_BYTES = 24, STACK_BYTES = 600 };
/* Whatever the price, no event that is kept stands for more than this part of all so far. The last
 * run is left unfinished, so that is how far a total can be off. */
enum { MIN_STAKES = 50 };

static double clamp(double value, double least, double most) {
    return value < least ? least : value > most ? most : value;
}

static double uniform(struct budget *budget) {
    return (double)(hash_mix(++budget->random, 0) >> 11) * 0x1p-53;
}

void budget_init(struct budget *budget, int64_t bytes_per_second, uint32_t max_factor,
                 int64_t now_ns) {
    double burst = (double)max_u64((uint64_t)bytes_per_second * BURST_SECONDS, MIN_BURST_BYTES);
    *budget = (struct budget){
        .bytes_per_ns = (double)bytes_per_second / NS_PER_S,
        .burst_bytes = burst,
        .max_factor = max_factor,
        .level = burst,
        .random = hash_mix((uint64_t)now_ns, (uint64_t)bytes_per_second),
        .period_start_ns = now_ns,
        .classes = {{EVENT_BYTES}, {STACK_BYTES}},
    };
    for (size_t i = 0; i < COUNT_OF(budget->classes); i++)
        budget->classes[i].point = uniform(budget);
}

/* Moves the class on by one event. Its chance may reach into the next run, and so be drawn twice.
 */
static uint32_t count_hits(struct budget *budget, struct budget_class *class, double chance,
                           uint64_t stack) {
    uint32_t hits = class->at <= class->point && class->point < class->at + chance;
    class->kept_stack = hits ? stack : class->kept_stack;
    class->at += chance;
    if (class->at >= 1) {
        class->at -= 1;
        class->point = uniform(budget);
        bool again = class->point < class->at;
        class->kept_stack = again ? stack : 0;
        hits += again;
    }
    return hits;
}

uint32_t budget_draw(struct budget *budget, double weight, uint64_t stack, bool stack_is_new) {
    /* Within a run, an event's chance must not depend on how the run's draw came out. */
    struct budget_class *class =
        &budget->classes[stack_is_new || stack == budget->classes[1].kept_stack];
    weight = weight < 1 ? 1 : weight;
    budget->offered_weight += weight;
    budget->all_weight += weight;
    double stake = clamp(budget->price * class->bytes, 0, budget->all_weight / MIN_STAKES);
    uint32_t factor = (uint32_t)clamp(stake / weight, 1, budget->max_factor);
    budget->has_thinned |= factor > 1;
    factor *= factor > 1 ? count_hits(budget, class, 1.0 / factor, stack) : 1;
    budget->drawn = factor ? &budget->classes[stack_is_new] : NULL;
    return factor;
}

double budget_least_weight(struct budget *budget, double weight, bool stack_is_new) {
    budget->drawn = &budget->classes[stack_is_new];
    budget->offered_weight += weight;
    double least = budget->price * budget->drawn->bytes;
    budget->has_thinned |= weight < least;
    return least;
}

static void settle(struct budget *budget, int64_t now_ns) {
    double earned = budget->bytes_per_ns * (double)(now_ns - budget->period_start_ns);
    budget->level = clamp(budget->level + earned - budget->spent_bytes, -8 * budget->burst_bytes,
                          budget->burst_bytes);
    double allowed = earned * clamp(1 + 2 * budget->level / budget->burst_bytes, 0.25, 3) + 1;
    /* At this price even a source whose every event is thinned stays within what is allowed. */
    double safe_price = budget->offered_weight / allowed;
    double excess = budget->spent_bytes / allowed;
    if (budget->level > 0 && (budget->price == 0 || (!budget->has_thinned && excess < 1)))
        budget->price = 0;
    else if (budget->price == 0)
        budget->price = safe_price;
    else if (budget->offered_weight > 0)
        budget->price = clamp(budget->price * (excess < 0.5 ? 0.5 : excess), 0, 2 * safe_price);
    budget->period_start_ns = now_ns;
    budget->offered_weight = budget->spent_bytes = 0;
    budget->has_thinned = false;
}

void budget_spend(struct budget *budget, size_t bytes, int64_t now_ns) {
    if (budget->drawn)
        budget->drawn->bytes += ((double)bytes - budget->drawn->bytes) / 32;
    budget->drawn = NULL;
    budget->spent_bytes += (double)bytes;
    /* A storm must not have a whole period to itself. */
    double in_hand = budget->level > 0 ? budget->level : 0;
    if (budget->bytes_per_ns > 0 && budget->spent_bytes > in_hand + budget->burst_bytes / 2)
        settle(budget, now_ns > budget->period_start_ns + PERIOD_NS / 2
                           ? now_ns
                           : budget->period_start_ns + PERIOD_NS / 2);
}

void budget_tick(struct budget *budget, int64_t now_ns) {
    if (budget->bytes_per_ns > 0 && now_ns - budget->period_start_ns >= PERIOD_NS)
        settle(budget, now_ns);
}
