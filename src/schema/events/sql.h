/* The events of the source `sql` (docs/jdbc.md). Every call is in exactly one of them: in one with
 * its request's id where the file has room for that, and else in a sum for its endpoint. */
#ifndef IJEN_SCHEMA_EVENTS_SQL_H
#define IJEN_SCHEMA_EVENTS_SQL_H

#include "schema/catalog.h"

#define SQL_COMMIT "COMMIT"
#define SQL_ROLLBACK "ROLLBACK"
/* These stand for any number of different statements. */
#define SQL_OTHER "(other)"
#define SQL_UNKNOWN "(text unknown)"
#define SQL_MIXED_BATCH "(mixed batch)"

struct sql_sums {
    int64_t calls; /* 0 for rows that were fetched after their call was written. */
    int64_t errors;
    int64_t time_ns; /* With fetch_ns. */
    int64_t fetch_ns;
    int64_t rows;
    int64_t batched; /* The entries of those calls that were batches. */
    /* These are maxima. */
    int64_t max_ns;
    int64_t longest_list;
    int64_t most_in_request; /* Calls by one stack in one request. */
};

struct sql_payload {
    const char *text; /* The statement, or the class of the DataSource. */
    struct sql_sums sums;
};

extern const struct event_type SQL_CALLS, CONNECTION_WAITS;

static inline void sql_sums_add(struct sql_sums *to, const struct sql_sums *more) {
    to->calls += more->calls;
    to->errors += more->errors;
    to->time_ns += more->time_ns;
    to->fetch_ns += more->fetch_ns;
    to->rows += more->rows;
    to->batched += more->batched;
    to->max_ns = (int64_t)max_u64((uint64_t)to->max_ns, (uint64_t)more->max_ns);
    to->longest_list = (int64_t)max_u64((uint64_t)to->longest_list, (uint64_t)more->longest_list);
    to->most_in_request =
        (int64_t)max_u64((uint64_t)to->most_in_request, (uint64_t)more->most_in_request);
}

#endif
