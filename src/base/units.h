/* Times, sizes and counts, to and from the way people write them. Independent of the locale,
 * which inside a JVM belongs to the application. */
#ifndef IJEN_BASE_UNITS_H
#define IJEN_BASE_UNITS_H

#include "base/error.h"

enum unit { UNIT_NONE, UNIT_NANOSECONDS, UNIT_BYTES };

/* Reads "250us", "1.5s", "10 ms", "2m", "1h", "3d". A bare number counts in bare_unit_ns. */
MUST_CHECK bool units_parse_duration(const char *text, int64_t bare_unit_ns, int64_t *ns,
                                     struct error *err);

/* Reads "4096", "512k", "2MB", "1.5GiB". Every multiple is a power of 1024. */
MUST_CHECK bool units_parse_size(const char *text, int64_t *bytes, struct error *err);

struct units_text {
    char text[32];
};

/* Three significant digits and a unit, or a count with thousands separators: "1.25 ms". */
struct units_text units_format(enum unit unit, int64_t value);

#endif
