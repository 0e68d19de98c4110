/* Names of endpoints, histograms of latency, and the sample of requests that is kept. */
#include "agent/requests/keeping.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void ids_are_folded_and_words_are_not(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"", "GET /"},
        {"/", "GET /"},
        {"/users/42/orders/7/", "GET /users/{id}/orders/{id}/"},
        {"//a//b", "GET /a/b"},
        {"/find?name=ann&card=4111#top", "GET /find"},
        {"/cart;jsessionid=ABC/items;v=1", "GET /cart/items"},
        {"https://ann:secret@shop.example:8443/a/1?b", "GET /a/{id}"},
        {"http://shop.example?to=/a", "GET /"},
        {"/x/550e8400-e29b-41d4-a716-446655440000", "GET /x/{id}"},
        {"/commit/a94a8fe/deadbeefdeadbeef", "GET /commit/{id}/{id}"},
        {"/ORD-17/2026-12-25/-1.5", "GET /{id}/{id}/{id}"},
        {"/posts/7-my-title/12:cancel/3.mp3/9-a", "GET /posts/{id}/{id}/{id}/{id}"},
        {"/best-of-5/n_plus_1/2fa/line-item-17", "GET /best-of-5/n_plus_1/2fa/{id}"},
        {"/mail/ann@example.org/caf%C3%A9", "GET /mail/{id}/{id}"},
        {"/share/xKqPzRtWnBvLmQaZ/k3x9q2z", "GET /share/{id}/{id}"},
        {"/img/31337.png", "GET /img/{id}.png"},
        {"/api/v2/oauth2/s3/sha256/i18n/v1.2", "GET /api/v2/oauth2/s3/sha256/i18n/v1.2"},
        {"/feed/add/facade/getAllUsersByName/index.html",
         "GET /feed/add/facade/getAllUsersByName/index.html"},
        {"/a\nb", "GET /a_b"},
    };
    char name[ENDPOINT_NAME_BYTES];
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        folding_path("GET", CASES[i][0], name);
        assert_string_equal(name, CASES[i][1]);
    }
    folding_path("GET /x", NULL, name);
    assert_string_equal(name, "OTHER /");
}

static void any_paths_give_few_names_and_no_query(void **state) {
    (void)state;
    struct error err;
    assert_true(endpoints_open(&err));
    unsigned seed = 1;
    for (int round = 0; round < 50000; round++) {
        char path[400] = "";
        for (int i = rand_r(&seed) % (int)(sizeof path - sizeof "?Q"); i-- > 0;)
            path[i] = "////ghij1.;:\xe2\x82\xac\xff"[rand_r(&seed) % 16];
        memcpy(path + strlen(path), "?Q", sizeof "?Q");
        char name[ENDPOINT_NAME_BYTES];
        folding_path(round % 2 ? "GET" : NULL, path, name);
        assert_null(strpbrk(name, "?;Q"));
        assert_in_range(endpoints_number(name, CLAIM_PATH), 1, 601);
    }
    assert_string_equal(endpoint_at(endpoints_number("GET /late", CLAIM_NAMED))->name, "GET /late");
    endpoints_close();
}

static void quantiles_survive_the_text_within_a_bucket(void **state) {
    (void)state;
    uint32_t counts[LATENCY_BUCKETS] = {0};
    for (int64_t ms = 1; ms <= 1000; ms++)
        counts[latency_bucket(ms * NS_PER_MS)]++;
    struct buffer text = {0};
    latency_write(counts, &text);
    double read[LATENCY_BUCKETS] = {0};
    latency_read(buffer_text(&text), read);
    buffer_free(&text);
    latency_read("+9223372036854775807 5", read);
    latency_read("+671 0 7 -1 x", read);
    assert_in_range(latency_quantile_ns(read, 0.5), 495 * NS_PER_MS, 505 * NS_PER_MS);
    assert_in_range(latency_quantile_ns(read, 0.99), 960 * NS_PER_MS, 1020 * NS_PER_MS);
    assert_int_equal(latency_bucket(INT64_MAX), LATENCY_BUCKETS - 1);
}

/* A minute at 100,000 requests a second, of which four are slow and two fail. */
static void a_crowd_is_thinned_without_bias_and_the_rare_are_kept(void **state) {
    (void)state;
    enum { FLUSHES = 120, PER_FLUSH = 50000, PER_SECOND = 100 };
    struct error err;
    assert_true(endpoints_open(&err));
    keeping_open(PER_SECOND);
    struct endpoint *endpoint = endpoint_at(endpoints_number("busy", CLAIM_NAMED));
    double stood_for = 0;
    int64_t kept = 0;
    for (uint64_t serial = 1; serial <= (uint64_t)FLUSHES * PER_FLUSH; serial++) {
        bool is_slow = serial % (PER_FLUSH / 2) == 7;
        bool failed = serial % PER_FLUSH == 9;
        int64_t duration_ns = is_slow ? NS_PER_S : NS_PER_MS + (int64_t)(serial % 1000) * NS_PER_US;
        uint32_t weight = keeping_draw(endpoint, serial, duration_ns, failed);
        assert_true(weight == 1 || !(is_slow || failed));
        stood_for += weight;
        kept += weight > 0;
        if (serial % PER_FLUSH == 0)
            keeping_review(NS_PER_S / 2);
    }
    assert_true(fabs(stood_for / FLUSHES / PER_FLUSH - 1) < 0.05);
    assert_in_range(kept, 30 * PER_SECOND, (60 + 120 + 10) * PER_SECOND);
    endpoints_close();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_folded_and_words_are_not),
        cmocka_unit_test(any_paths_give_few_names_and_no_query),
        cmocka_unit_test(quantiles_survive_the_text_within_a_bucket),
        cmocka_unit_test(a_crowd_is_thinned_without_bias_and_the_rare_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
