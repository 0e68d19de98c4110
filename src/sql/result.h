/* The rows of a statement, as a table. */
#ifndef IJEN_SQL_RESULT_H
#define IJEN_SQL_RESULT_H

#include "sql/session.h"

/* Runs the statement to its end. `limit` and `table` are as for sql_run. */
MUST_CHECK bool sql_collect(struct sql_session *session, sqlite3_stmt *statement, size_t limit,
                            struct table *table, struct error *err);

#endif
