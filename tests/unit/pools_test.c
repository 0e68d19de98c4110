/* The JDK reads an empty string as null when it is in UTF-8 and the first of its field. */
#include "jfr/write/encode.h"
#include "jfr/write/pools.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_pool_of_symbols_never_begins_with_the_empty_one(void **state) {
    (void)state;
    struct jfr_pools pools = {0};
    assert_int_equal(jfr_pools_symbol(&pools, bytes_of("")), 2);
    assert_int_equal(jfr_pools_symbol(&pools, bytes_of("")), 2);
    const uint8_t expected[] = {1, 3, 1, '-', 2, 3, 0};
    assert_int_equal(pools.pending[POOL_SYMBOLS].size, sizeof expected);
    assert_memory_equal(pools.pending[POOL_SYMBOLS].data, expected, sizeof expected);
    jfr_pools_free(&pools);
}

static void other_empty_text_has_its_own_encoding(void **state) {
    (void)state;
    struct buffer out = {0};
    jfr_put_text(&out, "");
    jfr_put_text(&out, NULL);
    assert_int_equal(out.size, 2);
    assert_memory_equal(out.data, "\1\0", 2);
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_of_symbols_never_begins_with_the_empty_one),
        cmocka_unit_test(other_empty_text_has_its_own_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
