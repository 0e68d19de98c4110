/* Which of the JDK's event types go into the file, and how much of it each may take.
 *
 * The JDK records what any recording asks for, so others' events are dropped here. An event of the
 * JDK's has no weight to raise: those past their type's share are left out, and counted. For the
 * recorder's thread. Memory comes from base/arena.h. */
#ifndef IJEN_AGENT_SOURCES_JVM_SHARES_H
#define IJEN_AGENT_SOURCES_JVM_SHARES_H

#include "base/arena.h"
#include "base/map.h"
#include "schema/plan.h"

struct share {
    const char *name;
    bool is_wanted;
    bool is_fact;   /* It is told again in each of the JDK's chunks, and kept once. */
    bool is_chosen; /* The user's settings name it. */
    bool is_vital;  /* Leaving one out deserves a warning. */
    bool was_exceeded;
    double bytes_left;
    int64_t filled_ns;
    int64_t left_out; /* The user resets it. */
};

/* Start from {plan}. */
struct shares {
    const struct plan *plan;
    ARRAY(struct share *) items;
    struct map by_name;
    struct arena arena;
    bool knows_settings;
};

/* Valid until shares_free, and topped up for the time that has passed. */
struct share *shares_find(struct shares *shares, const char *name, int64_t now_ns);

void shares_free(struct shares *shares);

#endif
