#include "schema/catalog.h"

const struct source_description WALL_DESCRIPTION = {
    .name = "wall",
    .summary = "What every thread does or waits for",
    .membership = IN_DEFAULT,
    .setting = {"interval", UNIT_NANOSECONDS, 50 * NS_PER_MS, 20 * NS_PER_MS, NS_PER_MS,
                60 * NS_PER_S},
    .bytes_per_second = 4 * KIB,
};
