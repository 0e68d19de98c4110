/* Sums of calls, by what they have in common. One thread at a time. */
#ifndef IJEN_AGENT_SOURCES_SQL_SUMS_H
#define IJEN_AGENT_SOURCES_SQL_SUMS_H

#include "agent/vm/thread_record.h"
#include "base/map.h"
#include "schema/events/sql.h"

struct sql_key {
    uint64_t caller; /* See callers.h. For the recorder's thread, the address of its kept stack. */
    uint64_t context;
    struct thread_record *thread;
    uint32_t text;
    uint32_t is_connection;
};

struct sql_sum {
    struct sql_key key;
    int64_t first_ns;
    struct sql_sums sums;
};

/* Start from {0}. */
struct sql_table {
    struct map by_key; /* To an index, plus 1. */
    struct sql_sum *items;
    size_t count, capacity;
};

static inline void sql_sum_join(struct sql_sum *to, const struct sql_sum *more) {
    to->first_ns = to->first_ns < more->first_ns ? to->first_ns : more->first_ns;
    sql_sums_add(&to->sums, &more->sums);
}

/* For a sum that is kept beyond a flush. */
static inline void sql_sum_forget_ended_thread(struct sql_sum *sum) {
    if (sum->key.thread && sum->key.thread->has_ended)
        sum->key.thread = NULL;
}

/* False when it is new, and either `may_grow` is not set or memory has run out. */
MUST_CHECK bool sql_table_add(struct sql_table *table, const struct sql_sum *sum, bool may_grow);

size_t sql_table_bytes(const struct sql_table *table);

/* Leaves it empty and usable. */
void sql_table_free(struct sql_table *table);

#endif
