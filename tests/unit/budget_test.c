/* Thinning, against made-up streams of events whose totals are known. */
#include "agent/recorder/budget.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { RATE = 4096, EVENT = 20, STACK = 700, STACKS = 100000, HOT = 4 };

struct outcome {
    double truth[HOT + 1]; /* The last is for all the rare stacks. */
    double estimate[HOT + 1];
    size_t bytes;
};

/* Every other event has one of the hot stacks, in turn, each with a weight of its own. */
static void run(struct outcome *out, unsigned seed, int per_second, int seconds) {
    struct budget budget;
    bool *known = calloc(STACKS, sizeof *known);
    int64_t start_ns = seed;
    budget_init(&budget, RATE, 1 << 16, start_ns);
    for (int i = 0; i < per_second * seconds; i++) {
        int64_t now_ns = start_ns + i / (per_second / 2) * (NS_PER_S / 2);
        if (i % (per_second / 2) == 0)
            budget_tick(&budget, now_ns);
        int stack = i % 2 ? i / 2 % HOT : HOT + rand_r(&seed) % (STACKS - HOT);
        int group = stack < HOT ? stack : HOT;
        double weight = 1000.0 * (group + 1);
        uint32_t factor = budget_draw(&budget, weight, (uint64_t)stack + 1, !known[stack]);
        out->truth[group] += weight;
        out->estimate[group] += weight * factor;
        if (factor > 0) {
            size_t bytes = known[stack] ? EVENT : EVENT + STACK;
            known[stack] = true;
            out->bytes += bytes;
            budget_spend(&budget, bytes, now_ns);
        }
    }
    free(known);
}

static void a_source_within_its_share_loses_nothing(void **state) {
    (void)state;
    struct outcome out = {0};
    run(&out, 1, 10, 120);
    assert_memory_equal(out.estimate, out.truth, sizeof out.truth);
}

static void a_storm_keeps_to_the_share_and_its_totals_hold(void **state) {
    (void)state;
    for (int per_second = 100; per_second <= 10000; per_second *= 10) {
        struct outcome out = {0};
        run(&out, 2, per_second, 120);
        assert_in_range(out.bytes, RATE * 120 * 0.8, RATE * 120 * 1.2);
        assert_true(fabs(out.estimate[HOT] / out.truth[HOT] - 1) < 0.03);
        for (size_t i = 0; i < HOT; i++)
            assert_true(fabs(out.estimate[i] / out.truth[i] - 1) < 0.3);
    }
}

static void no_stack_is_favoured(void **state) {
    (void)state;
    struct outcome sum = {0};
    for (unsigned seed = 0; seed < 400; seed++)
        run(&sum, seed, 400, 10);
    for (size_t i = 0; i <= HOT; i++)
        assert_true(fabs(sum.estimate[i] / sum.truth[i] - 1) < 0.03);
}

static void thousands_of_new_stacks_at_one_flush_keep_their_total(void **state) {
    (void)state;
    for (int64_t seed = 0; seed < 50; seed++) {
        struct budget budget;
        budget_init(&budget, RATE, 1 << 16, seed);
        uint64_t total = 0;
        for (uint64_t stack = 1; stack <= 20000; stack++) {
            uint32_t factor = budget_draw(&budget, 1000, stack, true);
            total += factor;
            if (factor > 0)
                budget_spend(&budget, EVENT + STACK, seed);
        }
        assert_in_range(total, 19400, 20600);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_source_within_its_share_loses_nothing),
        cmocka_unit_test(a_storm_keeps_to_the_share_and_its_totals_hold),
        cmocka_unit_test(no_stack_is_favoured),
        cmocka_unit_test(thousands_of_new_stacks_at_one_flush_keep_their_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
