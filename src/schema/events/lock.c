#include "schema/catalog.h"

const struct source_description LOCK_DESCRIPTION = {
    .name = "lock",
    .summary = "Who waits for a lock, and who holds it",
    .membership = IN_DEFAULT,
    .setting = {"threshold", UNIT_NANOSECONDS, 10 * NS_PER_MS, NS_PER_MS, 0, 3600 * NS_PER_S},
    .bytes_per_second = 2 * KIB,
};
