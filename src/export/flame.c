#include "export/flame.h"

#include <math.h>

/* The share of a side's entries that a thinning aims to keep. Less would waste the limit, and
 * more would thin too often. */
#define KEPT_SHARE 0.6

/* It keeps less when most samples are still to come, but the forecast may be wrong. */
#define LEAST_KEPT_SHARE 0.15

/* So few stacks are kept however deep they are. */
enum { MIN_ENTRIES_TO_THIN = 500 };

/* A fixed point in each span would fall into step with threads that take turns. */
static void sieve_draw(struct flame_sieve *sieve) {
    uint64_t random = hash_mix(hash_mix(0, ++sieve->draws), 0);
    sieve->pick = sieve->threshold * ((double)(random >> 11) + 0.5) * 0x1p-53;
}

/* Gives the cost with which the sample is kept: its own, a greater one, or none. */
static struct estimate sieve_pass(struct flame_sieve *sieve, struct estimate cost) {
    if (cost.weight >= sieve->threshold || cost.weight == 0)
        return cost;
    double from = sieve->passed;
    sieve->passed += cost.weight;
    int picks = from < sieve->pick && sieve->pick <= sieve->passed;
    if (sieve->passed >= sieve->threshold) {
        sieve->passed -= sieve->threshold;
        sieve_draw(sieve);
        picks += sieve->pick <= sieve->passed;
    }
    double odds = sieve->threshold / cost.weight;
    return (struct estimate){
        .weight = picks * sieve->threshold,
        .count = picks * odds * cost.count,
        .variance = picks * odds * (cost.variance + (odds - 1) * cost.weight * cost.weight),
    };
}

static struct flame_entry *entry_for(struct flame *flame, struct stack stack, uint32_t thread) {
    uint32_t node = stack_table_intern(&flame->stacks, stack, NULL);
    uint64_t place = (uint64_t)node << 32 | thread;
    uint32_t number = map_get(&flame->entry_by_place, place);
    if (number == 0) {
        ARRAY_PUSH(flame->entries, (struct flame_entry){.node = node, .thread = thread});
        number = (uint32_t)flame->entries.count;
        memory_require(map_put(&flame->entry_by_place, place, number));
    }
    return &flame->entries.items[number - 1];
}

/* Of the side's entries, how many a threshold would keep. One of 0 keeps all. */
static double count_kept(const struct flame *flame, enum side side, double threshold) {
    double kept = 0;
    for (size_t i = 0; i < flame->entries.count; i++) {
        double weight = flame->entries.items[i].sides[side].weight;
        kept += weight == 0 ? 0 : weight >= threshold ? 1 : weight / threshold;
    }
    return kept;
}

static double next_threshold(const struct flame *flame, enum side side) {
    double lightest = INFINITY;
    for (size_t i = 0; i < flame->entries.count; i++) {
        double weight = flame->entries.items[i].sides[side].weight;
        if (weight > 0 && weight < lightest)
            lightest = weight;
    }
    double share = flame->share_seen > 0 ? fmax(flame->share_seen, LEAST_KEPT_SHARE) : 1;
    double goal = count_kept(flame, side, 0) * fmin(share, KEPT_SHARE);
    double threshold = 2 * lightest;
    while (count_kept(flame, side, threshold) > goal)
        threshold *= 2;
    return threshold;
}

struct thinning {
    struct flame *into;
    enum side side;
};

static void thin_entry(void *state, const struct flame_step *step) {
    struct thinning *thinning = state;
    struct flame_entry entry = *step->entry;
    struct estimate *cost = &entry.sides[thinning->side];
    *cost = sieve_pass(&thinning->into->sieves[thinning->side], *cost);
    if (entry.sides[SIDE_BEFORE].weight > 0 || entry.sides[SIDE_AFTER].weight > 0)
        memcpy(entry_for(thinning->into, step->stack, entry.thread)->sides, entry.sides,
               sizeof entry.sides);
}

/* In depth-first order a branch's samples are neighbours, so its total barely moves. */
static void thin(struct flame *flame) {
    bool after_is_larger = count_kept(flame, SIDE_AFTER, 0) > count_kept(flame, SIDE_BEFORE, 0);
    enum side side = after_is_larger ? SIDE_AFTER : SIDE_BEFORE;
    struct flame thinned = {.limit = flame->limit, .share_seen = flame->share_seen};
    memcpy(thinned.sieves, flame->sieves, sizeof thinned.sieves);
    thinned.sieves[side].threshold = next_threshold(flame, side);
    thinned.sieves[side].passed = 0;
    sieve_draw(&thinned.sieves[side]);
    flame_walk(flame, thin_entry, &(struct thinning){&thinned, side});
    flame_free(flame);
    *flame = thinned;
}

struct estimate flame_sift(struct flame *flame, enum side side, const struct sample *sample) {
    if (!(sample->weight > 0 && isfinite(sample->weight)))
        return (struct estimate){0};
    return sieve_pass(&flame->sieves[side], estimate_of(sample));
}

void flame_keep(struct flame *flame, enum side side, const struct sample *sample,
                struct estimate cost) {
    estimate_add(&entry_for(flame, sample->stack, sample->thread)->sides[side], cost);
    size_t limit = flame->limit ? flame->limit : FLAME_DEFAULT_LIMIT;
    while (flame->stacks.nodes.count + flame->entries.count > limit &&
           flame->entries.count >= MIN_ENTRIES_TO_THIN)
        thin(flame);
}

void flame_add(struct flame *flame, enum side side, const struct sample *sample) {
    struct estimate cost = flame_sift(flame, side, sample);
    if (cost.weight > 0)
        flame_keep(flame, side, sample, cost);
}

/* Lists, linked by number; 0 ends one. Entries count from 1. */
struct links {
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t first_entry;
};

void flame_walk(const struct flame *flame, void (*visit)(void *state, const struct flame_step *),
                void *state) {
    const struct stack_node *nodes = flame->stacks.nodes.items;
    size_t node_count = max_u64(flame->stacks.nodes.count, 1);
    struct links *links = memory_zeroed(node_count, sizeof *links);
    uint32_t *next_entry = memory_zeroed(flame->entries.count + 1, sizeof *next_entry);
    for (uint32_t node = (uint32_t)node_count - 1; node > 0; node--) {
        links[node].next_sibling = links[nodes[node].parent].first_child;
        links[nodes[node].parent].first_child = node;
    }
    for (uint32_t entry = (uint32_t)flame->entries.count; entry > 0; entry--) {
        struct links *of_node = &links[flame->entries.items[entry - 1].node];
        next_entry[entry] = of_node->first_entry;
        of_node->first_entry = entry;
    }

    ARRAY(struct frame) path = {0};
    struct flame_step step = {0};
    for (uint32_t node = 0;;) {
        for (uint32_t entry = links[node].first_entry; entry; entry = next_entry[entry]) {
            step.entry = &flame->entries.items[entry - 1];
            step.stack = (struct stack){path.items, (uint32_t)path.count};
            step.shared -= step.returns;
            visit(state, &step);
            step = (struct flame_step){.shared = (uint32_t)path.count};
        }
        uint32_t next = links[node].first_child;
        for (; next == 0 && node != 0; node = nodes[node].parent) {
            next = links[node].next_sibling;
            path.count--;
            step.returns++;
        }
        if (next == 0)
            break;
        node = next;
        ARRAY_PUSH(path, nodes[node].frame);
    }
    free(path.items);
    free(next_entry);
    free(links);
}

void flame_free(struct flame *flame) {
    stack_table_free(&flame->stacks);
    free(flame->entries.items);
    map_free(&flame->entry_by_place);
    *flame = (struct flame){0};
}
