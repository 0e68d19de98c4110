/* The statistics of `alloc` and `live`, against streams whose answer is known. */
#include "agent/recorder/lanes.h"
#include "agent/sources/alloc/pace.h"
#include "agent/sources/alloc/points.h"
#include "agent/sources/live/census.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { INTERVAL = 4096 };

static void assert_near(double value, double expected, double share) {
    assert_true(fabs(value / expected - 1) < share);
}

/* Only the objects that cover a point are reported, as by the JVM. */
static void weigh_pattern(const uint64_t *sizes, size_t count, bool interval_varies) {
    struct points points = {.random = 1};
    double weights[8] = {0};
    uint64_t place = 0;
    size_t rounds = 400000;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; place += sizes[i++]) {
            uint64_t interval = interval_varies ? INTERVAL >> (round + i) % 5 : INTERVAL;
            if (sizes[i] <= points_distance(&points, place))
                continue;
            struct points_hit hit = points_pass(&points, place, sizes[i], interval);
            assert_int_equal(hit.missed_bytes, 0);
            weights[i] += (double)hit.bytes;
        }
    }
    for (size_t i = 0; i < count; i++)
        assert_near(weights[i], (double)(sizes[i] * rounds), 0.03);
}

static void a_pattern_as_long_as_the_interval_does_not_fool_it(void **state) {
    (void)state;
    weigh_pattern((uint64_t[]){512, 1024, 2560}, 3, false);
}

static void sizes_around_a_changing_interval_weigh_what_they_are(void **state) {
    (void)state;
    weigh_pattern((uint64_t[]){400, 5000, 400, 9000, 300, 100000}, 6, true);
}

static void what_is_not_reported_counts_as_missed(void **state) {
    (void)state;
    struct points points = {.seen = 1000, .random = 2};
    assert_int_equal(points_pass(&points, 51000, 16, INTERVAL).missed_bytes, 50000);
    struct points_hit hit = points_pass(&points, 1051000, 16, INTERVAL);
    assert_near((double)hit.missed_bytes, 1000000, 0.005);
    /* A stream that starts again. */
    assert_int_equal(points_pass(&points, 0, 16, INTERVAL).missed_bytes, 0);
    assert_true(points_distance(&points, 16) < (uint64_t)2 * INTERVAL);
}

static void a_full_census_keeps_its_total_and_its_heavy_objects(void **state) {
    (void)state;
    enum { OBJECTS = 200000, HEAVY_EVERY = 10000 };
    /* It stands for a weak reference that is never cleared. */
    static const uintptr_t SLOT = 1 << 20;
    struct census *census = calloc(1, sizeof *census);
    for (size_t i = 0; i < OBJECTS; i++) {
        struct watch watch = {(uintptr_t)&SLOT, SLOT, i % HEAVY_EVERY ? 100 : 1e6};
        census_add(census, &(struct census_object){watch, .size = 16, .born_ns = (int64_t)i});
    }
    double light[2] = {0};
    size_t heavy = 0;
    for (size_t i = 0; i < census->waiting.count; i++) {
        const struct census_object *object = &census->waiting.items[i];
        heavy += object->watch.weight == 1e6;
        light[object->born_ns < OBJECTS / 2] +=
            object->watch.weight < 1e6 ? object->watch.weight : 0;
    }
    assert_int_equal(heavy, OBJECTS / HEAVY_EVERY);
    assert_near(light[0], 100.0 * OBJECTS / 2, 0.13);
    assert_near(light[1], 100.0 * OBJECTS / 2, 0.13);
    free(census);
}

static void ignore_sample(void *context, const struct sample *sample) {
    (void)context, (void)sample;
}

/* At the usual interval, these samples would fill the lanes ten times over. */
static void a_stalled_recorder_is_not_flooded(void **state) {
    (void)state;
    static struct plan plan = {.sources[SOURCE_ID_ALLOC].setting = INTERVAL};
    struct lanes_bell bell = {0};
    struct error err;
    struct lanes *lanes = lanes_create(1024, &bell, &err);
    struct sites *sites = sites_create(&err);
    assert_true(lanes && sites);
    lanes_set_sites(lanes, sites);
    pace_start(&plan);
    struct lane *preempted = lanes_claim(lanes);
    for (uint64_t bytes = 0; bytes < UINT64_C(100000) * INTERVAL; bytes += pace_interval()) {
        struct lane *lane = lanes_claim(lanes);
        assert_non_null(lane);
        struct stack stack;
        lane_commit(lane, lane_begin(lane, &stack), &stack, 200);
        lane_release(lane, 0);
        pace_set_backlog(lanes_backlog(lanes));
    }
    lane_release(preempted, 0);
    lanes_drain(lanes, ignore_sample, NULL);
    pace_set_backlog(lanes_backlog(lanes));
    assert_int_equal(pace_interval(), INTERVAL);
    sites_destroy(sites);
    lanes_destroy(lanes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_as_long_as_the_interval_does_not_fool_it),
        cmocka_unit_test(sizes_around_a_changing_interval_weigh_what_they_are),
        cmocka_unit_test(what_is_not_reported_counts_as_missed),
        cmocka_unit_test(a_full_census_keeps_its_total_and_its_heavy_objects),
        cmocka_unit_test(a_stalled_recorder_is_not_flooded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
