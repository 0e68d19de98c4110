#include "schema/catalog.h"

const struct source_description ALLOC_DESCRIPTION = {
    .name = "alloc",
    .summary = "Which code allocates on the Java heap",
    .membership = IN_DEFAULT,
    .setting = {"interval", UNIT_BYTES, 2 * MIB, 512 * KIB, 0, INT32_MAX},
    .bytes_per_second = 5 * KIB,
};
