#include "hotspot/monitor.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { INFLATED = 2, FORWARDED = 3, KLASS_SHIFT = 42 };

/* The size of the name that is found for a monitor whose object has this compact header. Every
 * narrow class up to 63 has a name, so a misread header finds one. */
static uint32_t name_size(uint16_t version, uintptr_t mark) {
    static const struct {
        uint16_t length;
        char body[6];
    } SYMBOL = {4, "Lock"};
    uintptr_t classes[64];
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        classes[i] = (uintptr_t)&SYMBOL;
    uintptr_t object[2] = {mark};
    uintptr_t monitor[1] = {(uintptr_t)object};
    struct monitor_layout layout = {.klass_base = (uintptr_t)classes,
                                    .klass_shift = 3,
                                    .has_narrow_klass = true,
                                    .has_compact_headers = true};
    struct hotspot_layout vm = {.major_version = version,
                                .klass_name = {0, 8},
                                .symbol_length = {0, 2},
                                .symbol_body = {2, 1}};
    return monitor_class_name(&layout, &vm, (uintptr_t)monitor).size;
}

static void an_address_in_a_compact_header_is_not_taken_for_a_class(void **state) {
    (void)state;
    const uintptr_t address = 0x7f0012345600;
    assert_int_equal(name_size(25, (uintptr_t)5 << KLASS_SHIFT | INFLATED), 4);
    assert_int_equal(name_size(25, address | FORWARDED), 0);
    assert_int_equal(name_size(17, address | INFLATED), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_in_a_compact_header_is_not_taken_for_a_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
