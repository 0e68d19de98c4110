/* Interned stacks: one number for each distinct stack, whatever the order of arrival. */
#include "model/stacks.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MAX_DEPTH = 9, STACKS = 50000 };

static void equal_stacks_and_only_they_share_a_node(void **state) {
    (void)state;
    struct stack_table table = {0};
    struct map node_by_spelling = {0};
    for (uint64_t i = 0; i < STACKS; i++) {
        struct frame frames[MAX_DEPTH];
        uint64_t random = hash_mix(0, i);
        uint32_t depth = (uint32_t)(random >> 40) % (MAX_DEPTH + 1);
        uint64_t spelling = 1;
        for (uint32_t at = 0; at < depth; at++, random >>= 2) {
            frames[at] = (struct frame){1 + (random & 1), random >> 1 & 1};
            spelling = spelling << 2 | (random & 3);
        }
        uint32_t node = stack_table_intern(&table, (struct stack){frames, depth}, NULL);
        uint32_t known = map_get(&node_by_spelling, spelling);
        assert_true(known == 0 || known == node + 1);
        assert_true(map_put(&node_by_spelling, spelling, node + 1));
        for (; depth-- > 0; node = table.nodes.items[node].parent)
            assert_int_equal(frame_key(table.nodes.items[node].frame), frame_key(frames[depth]));
        assert_int_equal(node, 0);
    }
    map_free(&node_by_spelling);
    stack_table_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(equal_stacks_and_only_they_share_a_node)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
