#include "schema/catalog.h"

const struct source_description HTTP_DESCRIPTION = {
    .name = "http",
    .summary = "HTTP requests that are served, and those that are sent",
    .membership = IN_DEFAULT,
    .bytes_per_second = 2 * KIB,
};
