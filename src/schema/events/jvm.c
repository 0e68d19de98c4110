#include "schema/catalog.h"

const struct source_description JVM_DESCRIPTION = {
    .name = "jvm",
    .summary = "The JVM's own events, and its use of resources each second",
    .membership = IN_DEFAULT,
    .bytes_per_second = 0,
};
