/* A flame graph's stacks: the walk gives back what was added, and thinning keeps the shares. */
#include "export/flame.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { DEPTH = 12, METHODS = 4, THREADS = 2, HEAVY_METHOD = 9 };

/* Weight by the method at the root, by the one at the leaf, and by thread. */
struct sums {
    double root[HEAVY_METHOD + 1], leaf[HEAVY_METHOD + 1], thread[THREADS];
};

struct check {
    struct sums sums[SIDE_COUNT];
    struct frame last[DEPTH];
    uint32_t last_depth;
};

static void add_to_sums(struct sums *sums, struct stack stack, uint32_t thread, double weight) {
    sums->root[stack.frames[0].method] += weight;
    sums->leaf[stack.frames[stack.depth - 1].method] += weight;
    sums->thread[thread] += weight;
}

static void visit(void *state, const struct flame_step *step) {
    struct check *check = state;
    assert_int_equal(step->shared, check->last_depth - step->returns);
    assert_memory_equal(step->stack.frames, check->last, step->shared * sizeof(struct frame));
    memcpy(check->last, step->stack.frames, step->stack.depth * sizeof(struct frame));
    check->last_depth = step->stack.depth;
    for (int side = 0; side < SIDE_COUNT; side++)
        add_to_sums(&check->sums[side], step->stack, step->entry->thread,
                    step->entry->sides[side].weight);
}

/* The threads take turns, which a sieve with a fixed step would fall in with. */
static struct sums add_random(struct flame *flame, enum side side, uint32_t samples) {
    struct sums truth = {0};
    for (uint32_t i = 0; i < samples; i++) {
        uint64_t random = hash_mix(hash_mix(side, i), 1);
        struct frame frames[DEPTH];
        for (int depth = 0; depth < DEPTH; depth++)
            frames[depth] = (struct frame){1 + (uint32_t)(random >> (2 * depth)) % METHODS};
        struct sample sample = {{frames, 1 + (uint32_t)(random >> 32) % DEPTH},
                                .thread = i % THREADS,
                                .weight = frames[0].method,
                                .count = 1};
        flame_add(flame, side, &sample);
        add_to_sums(&truth, sample.stack, sample.thread, sample.weight);
    }
    return truth;
}

static void assert_near(const struct sums *found, const struct sums *truth, double share) {
    double margin = share * (truth->thread[0] + truth->thread[1]);
    for (int method = 1; method <= METHODS; method++) {
        assert_true(fabs(found->root[method] - truth->root[method]) <= margin);
        assert_true(fabs(found->leaf[method] - truth->leaf[method]) <= margin);
    }
    for (int thread = 0; thread < THREADS; thread++)
        assert_true(fabs(found->thread[thread] - truth->thread[thread]) <= margin);
}

static void within_the_limit_every_weight_is_exact(void **state) {
    (void)state;
    struct flame flame = {0};
    struct check check = {0};
    struct sums truth = add_random(&flame, SIDE_BEFORE, 20000);
    flame_walk(&flame, visit, &check);
    assert_false(flame_is_thinned(&flame));
    assert_near(&check.sums[SIDE_BEFORE], &truth, 0);
    flame_free(&flame);
}

static void past_the_limit_both_sides_keep_their_shares(void **state) {
    (void)state;
    struct flame flame = {.limit = 40000};
    struct check check = {0};
    struct sums before = add_random(&flame, SIDE_BEFORE, 300000);
    struct sums after = add_random(&flame, SIDE_AFTER, 100000);
    flame_walk(&flame, visit, &check);
    assert_true(flame_is_thinned(&flame));
    assert_in_range(flame.stacks.nodes.count + flame.entries.count, flame.limit / 2, flame.limit);
    assert_near(&check.sums[SIDE_BEFORE], &before, 0.015);
    assert_near(&check.sums[SIDE_AFTER], &after, 0.015);
    flame_free(&flame);
}

static void a_heavy_stack_is_never_thinned(void **state) {
    (void)state;
    struct flame flame = {.limit = 5000};
    struct check check = {0};
    struct frame frame = {HEAVY_METHOD};
    flame_add(&flame, SIDE_BEFORE, &(struct sample){{&frame, 1}, .weight = 12345, .count = 1});
    add_random(&flame, SIDE_BEFORE, 50000);
    flame_walk(&flame, visit, &check);
    assert_true(flame_is_thinned(&flame));
    assert_true(check.sums[SIDE_BEFORE].leaf[HEAVY_METHOD] == 12345);
    flame_free(&flame);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(within_the_limit_every_weight_is_exact),
        cmocka_unit_test(past_the_limit_both_sides_keep_their_shares),
        cmocka_unit_test(a_heavy_stack_is_never_thinned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
