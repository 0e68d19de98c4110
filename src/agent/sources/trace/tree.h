/* What all threads' calls add up to: a tree of paths, and each method's counts and durations.
 *
 * The number of paths is bounded. A call for whose path there is no room goes to its method's
 * merged node, as do all calls within it. Each method's own figures stay whole that way.
 *
 * Any thread inside the gate may call these, but for the first two. */
#ifndef IJEN_AGENT_SOURCES_TRACE_TREE_H
#define IJEN_AGENT_SOURCES_TRACE_TREE_H

#include "agent/sources/trace/methods.h"
#include "base/buffer.h"

#include <stdatomic.h>

enum {
    TREE_ROOT = 0,
    TREE_MAX_PATHS = 1 << 14, /* A method's merged node is this plus its id. */
    TREE_MAX_NODES = TREE_MAX_PATHS + METHODS_MAX,
    TREE_MAX_DEPTH = 200,
    /* Untimed calls from all merged nodes are counted together, which keeps the tables small. */
    TREE_ANY_MERGED = TREE_MAX_PATHS,
    /* In place of a parent, for calls that are only counted. */
    TREE_COUNTED = (1 << 21) - 1,
    TREE_WITH_STACK = (1 << 21) - 2,
};

struct node {
    _Atomic int64_t calls;
    _Atomic int64_t total_ns;
    _Atomic int64_t overhead_ns;
    _Atomic int64_t
        merged_calls; /* Those that it made of merged nodes; for one of them, an estimate. */
    _Atomic int64_t merged_ns;
    _Atomic int64_t nested_ns; /* The part of a merged node's total that lay in its own calls. */
    _Atomic uint16_t level_ns; /* How long its calls take lately, at most; 0 before the first. */
    _Atomic uint16_t last_ns;
    uint32_t parent; /* These three only for a path. A parent has a lower id. */
    uint32_t method;
    uint8_t depth;
    bool is_recursive;
    atomic_bool is_estimated;
    atomic_bool last_was_nested;
};

struct method_totals {
    _Atomic int64_t counted[2]; /* As TREE_COUNTED and as TREE_WITH_STACK. */
    _Atomic int64_t stood_for;  /* These five may lose updates. */
    _Atomic int64_t timed;
    _Atomic int64_t short_timed;
    _Atomic int64_t timed_ns;
    _Atomic int64_t outliers;
    _Atomic int64_t stood_for_at_tick;
    _Atomic int64_t max_ns;  /* Since it was last taken. */
    _Atomic int64_t seen_ns; /* The time for which threads were seen in its merged node. */
    _Atomic uint32_t durations;
    atomic_bool lacks_durations;
    atomic_bool was_frequent; /* In the last tick. */
};

extern struct node *tree_nodes;
extern struct method_totals *tree_methods;

MUST_CHECK bool tree_prepare(bool times_every_call, struct error *err);
void tree_clear(void);

static inline bool node_is_path(uint32_t node) {
    return node < TREE_MAX_PATHS;
}

static inline uint32_t node_method(uint32_t node) {
    return node_is_path(node) ? tree_nodes[node].method : node - TREE_MAX_PATHS;
}

/* Makes it if there is room. */
uint32_t tree_child(uint32_t parent, uint32_t method);

/* One in how many of the node's calls to time now. */
uint32_t tree_stride(uint32_t node);

/* `untimed` of them are not timed. For a call that is only counted, `node` is the merged one. */
void tree_count(uint32_t parent, uint32_t node, int64_t calls, int64_t untimed);

struct timed_call {
    uint32_t parent, node;
    uint32_t weight; /* It stands for itself and the untimed calls before it. */
    bool is_nested;  /* In another call of a merged node's method. */
    int64_t duration_ns;
    int64_t overhead_ns; /* Already taken off. */
};

void tree_time(struct timed_call call);

/* For untimed calls that no timed one will stand for. */
void tree_assume(uint32_t parent, uint32_t node, int64_t calls);

/* For the session thread: holds down how many short calls are timed. */
void tree_tick(void);

bool tree_has_merged(void);

/* Paths have ids below this. */
uint32_t tree_path_end(void);

/* Appends the durations since they were last taken, as method_calls_payload has them. */
void tree_take_durations(uint32_t method, struct buffer *text);

size_t tree_memory_bytes(void);

#endif
