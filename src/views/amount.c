#include "views/amount.h"

#include <math.h>
#include <stdio.h>

struct units_text amount_format(enum unit unit, double value) {
    bool has_fraction = unit == UNIT_NONE && fabs(value - round(value)) > 1e-9 * fabs(value);
    if (fabs(value) < 0x1p62 && !has_fraction)
        return units_format(unit, llround(value));
    static const char *const UNITS[] = {
        [UNIT_NONE] = "", [UNIT_NANOSECONDS] = " ns", [UNIT_BYTES] = " B"};
    struct units_text out;
    snprintf(out.text, sizeof out.text, "%.9g%s", value, UNITS[unit]);
    return out;
}
