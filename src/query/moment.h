/* The times that --from and --to take. */
#ifndef IJEN_QUERY_MOMENT_H
#define IJEN_QUERY_MOMENT_H

#include "base/error.h"

/* Reads, for a recording that spans start_ns to end_ns since 1970:
 *   an offset from its start, `30s`, or back from its end, `-5m`; a bare number is seconds;
 *   a time of day, `14:05` or `14:05:30.250`, on the day that is nearest to the recording;
 *   a date, `2026-03-01`, with or without such a time after `T` or a space.
 * A time is local unless it ends in `Z` or in an offset such as `+02:00`. */
MUST_CHECK bool moment_parse(const char *text, int64_t start_ns, int64_t end_ns, int64_t *ns,
                             struct error *err);

struct moment_text {
    char text[48];
};

/* Local time, to the millisecond: "2026-03-01 14:05:30.250". */
struct moment_text moment_format(int64_t ns);

#endif
