/* Stacks that are kept beyond their sample, and the sums that refer to them. */
#include "agent/recorder/merging.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct kept_stack *keep(struct kept_stacks *table, struct sites *sites, const char *top,
                               const char *root) {
    uint32_t ids[] = {sites_intern_label(sites, (uintptr_t)top),
                      sites_intern_label(sites, (uintptr_t)root)};
    struct stack_view view = stack_view_of(sites, ids, COUNT_OF(ids), WALK_WHOLE);
    return kept_stacks_add(table, &view);
}

static bool has_frame(const struct kept_stack *stack, size_t at, const char *name) {
    const struct site *site = sites_site(stack->view.sites, stack->view.ids[at]);
    const struct function *function = sites_function(stack->view.sites, site->frames[0].function);
    return bytes_equal(function_text(function, TEXT_NAME), bytes_of(name));
}

static void a_stack_keeps_its_names_when_the_sites_are_replaced(void **state) {
    (void)state;
    struct error err;
    static struct kept_stacks table;
    struct sites *sites = sites_create(&err);
    struct kept_stack *one = keep(&table, sites, "a", "main");
    struct kept_stack *other = keep(&table, sites, "b", "main");
    assert_ptr_equal(keep(&table, sites, "a", "main"), one);
    for (int round = 0; round < 3; round++) {
        struct sites *fresh = sites_create(&err);
        sites_intern_label(fresh, (uintptr_t) "something that takes the first ids");
        kept_stacks_move(&table, sites, fresh);
        sites_destroy(sites);
        sites = fresh;
        assert_true(has_frame(one, 0, "a") && has_frame(one, 1, "main"));
        assert_true(has_frame(other, 0, "b") && has_frame(other, 1, "main"));
    }
    kept_stack_release(other);
    kept_stack_release(one);
    assert_true(has_frame(one, 0, "a"));
    kept_stack_release(one);
    assert_int_equal(table.bytes, 0);
    sites_destroy(sites);
}

struct write {
    const char *path;
    int64_t bytes;
};

static const struct event_type WRITE = {
    .fields =
        LIST(const struct event_field, EVENT_FIELD(struct write, path, .role = EVENT_ROLE_KEY),
             EVENT_FIELD(struct write, bytes, .role = EVENT_ROLE_WEIGHT)),
};

static void events_are_summed_by_their_keys(void **state) {
    (void)state;
    static struct merging merging;
    for (int i = 1; i <= 100; i++) {
        char path[] = {i % 2 ? 'a' : 'b', 0};
        struct emission event = {&WRITE, &(struct write){path, i}, .time_ns = i, .duration_ns = 5};
        assert_true(merging_add(&merging, &event, NULL));
    }
    assert_int_equal(merging.count, 2);
    const struct emission *even = &merging.sums[1]->event;
    assert_string_equal(((const struct write *)even->payload)->path, "b");
    assert_int_equal(((const struct write *)even->payload)->bytes, 2550);
    assert_int_equal(even->time_ns, 2);
    assert_int_equal(even->duration_ns, 0);
    merging_clear(&merging);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_keeps_its_names_when_the_sites_are_replaced),
        cmocka_unit_test(events_are_summed_by_their_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
