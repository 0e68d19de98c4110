#include "schema/catalog.h"

const struct source_description LIVE_DESCRIPTION = {
    .name = "live",
    .summary = "Which objects survive collections",
    .membership = IN_DEFAULT,
    .bytes_per_second = 2 * KIB,
};
