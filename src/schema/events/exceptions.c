#include "schema/catalog.h"

const struct source_description EXCEPTIONS_DESCRIPTION = {
    .name = "exceptions",
    .summary = "Exceptions, by class and stack",
    .membership = IN_DEFAULT,
    .bytes_per_second = 2 * KIB,
};
