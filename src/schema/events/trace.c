#include "schema/catalog.h"

const struct source_description TRACE_DESCRIPTION = {
    .name = "trace",
    .summary = "Exact counts and times of chosen methods",
    .membership = IN_NO_SET,
    .bytes_per_second = 16 * KIB,
};
