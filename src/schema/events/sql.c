#include "schema/catalog.h"

const struct source_description SQL_DESCRIPTION = {
    .name = "sql",
    .summary = "JDBC statements, and waits for connections",
    .membership = IN_DEFAULT,
    .bytes_per_second = 3 * KIB,
};
