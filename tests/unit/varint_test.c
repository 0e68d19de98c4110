/* The word-at-a-time varint reader, against the agent's byte-at-a-time writer. */
#include "base/hash.h"
#include "jfr/read/varint.h"
#include "jfr/write/encode.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { VALUES = 60, ROUNDS = 2000 };

struct run {
    uint64_t values[VALUES];
    size_t ends[VALUES];
    struct bytes bytes; /* Allocated to its exact size, so that reading past it is caught. */
};

/* Each round has its own mix of lengths, from all short to all of nine bytes. */
static struct run make_run(uint64_t round) {
    struct run run;
    uint8_t encoded[VALUES * JFR_MAX_VARINT_BYTES];
    uint8_t *end = encoded;
    for (size_t i = 0; i < VALUES; i++) {
        uint64_t random = hash_mix(hash_mix(0, round), i);
        run.values[i] = random >> (hash_mix(0, random) % (1 + round % 64));
        run.values[i] >>= round % 3 == 0 ? 40 : 0;
        end = jfr_encode_number(end, run.values[i]);
        run.ends[i] = (size_t)(end - encoded);
    }
    size_t size = run.ends[VALUES - 1];
    run.bytes = (struct bytes){memcpy(malloc(size), encoded, size), size};
    return run;
}

static void every_length_reads_back(void **state) {
    (void)state;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        struct run run = make_run(round);
        struct cursor in = cursor_at(run.bytes, 0);
        for (size_t i = 0; i < VALUES; i++)
            assert_int_equal(jfr_varint(&in), run.values[i]);
        assert_false(in.overrun);
        jfr_varint(&in);
        assert_true(in.overrun);
        free((void *)run.bytes.data);
    }
}

static void skipping_ends_where_reading_does(void **state) {
    (void)state;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        struct run run = make_run(round);
        for (size_t count = 1; count <= VALUES + 1; count++) {
            struct cursor in = cursor_at(run.bytes, 0);
            jfr_skip_varints(&in, count);
            assert_int_equal(in.overrun, count > VALUES);
            assert_int_equal(in.at - run.bytes.data, run.ends[min_u64(count, VALUES) - 1]);
        }
        free((void *)run.bytes.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_reads_back),
        cmocka_unit_test(skipping_ends_where_reading_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
