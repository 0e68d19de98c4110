/* The threads that `wall` follows, by thread_record.index: what the threads themselves, the sampler
 * and the ledger all have to see. */
#ifndef IJEN_AGENT_SOURCES_WALL_ROSTER_H
#define IJEN_AGENT_SOURCES_WALL_ROSTER_H

#include "agent/vm/threads.h"
#include "schema/event.h"

enum member_status {
    MEMBER_FREE,
    MEMBER_LIVE,
    MEMBER_ENDED,
    MEMBER_CLOSING, /* The ledger is writing the last of its time. */
};

struct member {
    _Atomic uint8_t status;
    atomic_bool is_unwanted; /* By --filter. */
    atomic_bool is_carrier;  /* Of virtual threads, so that its own name does not decide that. */
    atomic_bool was_seen;
    /* What its answer to a poke is to say. The thread may correct the state. */
    _Atomic uint8_t poked_state;
    atomic_bool may_be_waking;
    _Atomic int64_t poked_since_ns;
    struct thread_record *record;
    int64_t born_ns; /* Or the recording's start. */
    int64_t ended_ns;
    int64_t cpu_ns; /* All that it used, if it ended unseen. */
};

struct roster {
    struct member *members;
    _Atomic uint32_t count; /* The highest index so far, plus 1. */
    int64_t start_ns;
    _Atomic int64_t stop_ns; /* 0 until then. */
    int64_t interval_ns;
};

/* Zeroes for each thread that there can be, which take memory only once used. NULL on failure. */
void *roster_map_table(size_t item_bytes);
void roster_unmap_table(void *table, size_t item_bytes);

#endif
