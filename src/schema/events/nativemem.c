#include "schema/catalog.h"

const struct source_description NATIVEMEM_DESCRIPTION = {
    .name = "nativemem",
    .summary = "Native allocations, and what is never freed",
    .membership = IN_ALL,
    .setting = {"interval", UNIT_BYTES, 512 * KIB, 64 * KIB, 0, INT32_MAX},
    .bytes_per_second = 4 * KIB,
};
