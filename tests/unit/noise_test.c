/* The statistics behind `ijen diff`, against textbook values. */
#include "query/noise.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct noise_model shares_of(double before_samples, double after_samples) {
    return (struct noise_model){.z = 4,
                                .is_bounded = true,
                                .scale = {1 / before_samples, 1 / after_samples},
                                .grain = {1 / before_samples, 1 / after_samples}};
}

/* Each side is so many samples, in so many independent observations. */
static struct change change_of(struct noise_model model, double before, double after,
                               double after_observations) {
    const struct estimate sides[] = {
        estimate_of(&(struct sample){.weight = before, .observations = before}),
        estimate_of(&(struct sample){.weight = after, .observations = after_observations})};
    return noise_between(&model, sides, 0);
}

static void z_is_the_normal_quantile_shared_among_the_tests(void **state) {
    (void)state;
    assert_true(fabs(noise_z_for(1, 20) - 1.95996) < 1e-4);
    assert_true(fabs(noise_z_for(10, 100) - 3.29053) < 1e-4);
}

static void noise_is_z_standard_errors_of_two_proportions(void **state) {
    (void)state;
    struct change change = change_of(shares_of(10000, 10000), 4000, 6000, 6000);
    assert_true(fabs(change.noise - 4 * sqrt(0.5 * 0.5 * 2 / 10000)) < 1e-9);
    assert_int_equal(change_verdict(change), VERDICT_GREW);
}

static void repeats_of_one_observation_prove_nothing(void **state) {
    (void)state;
    assert_int_equal(change_verdict(change_of(shares_of(1000, 1000), 0, 100, 100)), VERDICT_NEW);
    assert_int_equal(change_verdict(change_of(shares_of(1000, 1000), 0, 100, 1)), VERDICT_SAME);
}

static void a_short_recording_proves_neither_presence_nor_absence(void **state) {
    (void)state;
    assert_int_equal(change_verdict(change_of(shares_of(100, 1e6), 1, 0, 0)), VERDICT_SAME);
    assert_int_equal(change_verdict(change_of(shares_of(100, 1e6), 0, 1e4, 1e4)), VERDICT_SAME);
    assert_int_equal(change_verdict(change_of(shares_of(100, 1e6), 40, 0, 0)), VERDICT_GONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(z_is_the_normal_quantile_shared_among_the_tests),
        cmocka_unit_test(noise_is_z_standard_errors_of_two_proportions),
        cmocka_unit_test(repeats_of_one_observation_prove_nothing),
        cmocka_unit_test(a_short_recording_proves_neither_presence_nor_absence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
