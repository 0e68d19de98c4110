/* The selected SQL statements and waits for connections, summed by text, endpoint and site.
 *
 *     struct statements statements = {0};
 *     bool ok = statements_load(query, &statements, err);
 *     ...
 *     statements_free(&statements);
 */
#ifndef IJEN_QUERY_STATEMENTS_H
#define IJEN_QUERY_STATEMENTS_H

#include "query/requests.h"
#include "schema/events/sql.h"

/* Under a selection of requests: their calls that the file has only in sums by endpoint. */
#define SQL_NOT_KEPT "(not kept)"

enum statement_kind {
    STATEMENT_SQL,
    STATEMENT_TRANSACTION, /* A commit or a rollback. */
    STATEMENT_VARIOUS,     /* SQL_OTHER and the like, which are not one statement. */
    STATEMENT_CONNECTION,  /* `text` is the class of the DataSource. */
};

/* What it points to belongs to the query. */
struct statement_record {
    const char *text;
    enum statement_kind kind;
    const struct endpoint_record *endpoint; /* NULL outside any request. */
    uint32_t site;                          /* A method of the query's model, or 0. */
    /* A batch is one call. `longest_list` is the items of a list, or the rows of VALUES. */
    struct sql_sums sums;
    double calls_per_request; /* Over all the endpoint's selected requests; NaN without any. */
    bool is_remainder;        /* SQL_NOT_KEPT: only `calls` and `time_ns` are known. */
};

/* Each list has the most time first. Start from {0}. */
struct statements {
    ARRAY(struct statement_record) statements;
    ARRAY(struct statement_record) connections;
    bool is_present; /* The recording has such events, whatever is selected. */
};

/* A pass over the recording. It loads the requests too. The caller frees the result either way. */
MUST_CHECK bool statements_load(struct query *query, struct statements *out, struct error *err);
void statements_free(struct statements *statements);

/* For people: with `[...]` for a long list of selected columns, which would push the tables and the
 * conditions out of sight. */
const char *statement_in_brief(struct arena *arena, const char *text);

#endif
