#include "agent/sources/trace/tree.h"

#include "agent/sources/trace/region.h"
#include "base/hash.h"
#include "schema/trace_plan.h"

#include <inttypes.h>
#include <pthread.h>

enum {
    INDEX_SLOTS = 4 * TREE_MAX_PATHS,
    SHALLOW = 8, /* Deeper paths get less and less of the second half of the room. */

    /* Every call is timed where the mean is this long. Shorter ones are timed about once in
     * SPACING_NS of their own time, and at most one in CALLS_A_STRIDE of their calls so far. */
    LONG_NS = 8000,
    SPACING_NS = 32000,
    CALLS_A_STRIDE = 512,
    /* When more short calls than this are timed in a tick, the spacing is doubled. */
    SHORT_CALLS_A_TICK = 12000,
    MAX_DOUBLINGS = 6,
    MAX_STRIDE = 4096,
    /* A method with fewer calls in a tick has all timed, if all such methods together have few. */
    FREQUENT_CALLS_A_TICK = 1000,
    INFREQUENT_CALLS_A_TICK = SHORT_CALLS_A_TICK / 4,

    /* A histogram has 16 buckets to each power of two: the middle of one is within 3%. */
    STEP_BITS = 4,
    STEPS = 1 << STEP_BITS,
    OCTAVES = 64,
    MAX_BLOCKS = 1 << 16,
    MANY_TIMED = 10000,
    THINNING = 8,
};

union block {
    _Atomic int64_t calls[STEPS];
    _Atomic uint16_t octaves[OCTAVES];
};

struct memory {
    struct node nodes[TREE_MAX_NODES];
    struct method_totals methods[METHODS_MAX];
    _Atomic uint16_t index[INDEX_SLOTS]; /* Paths by parent and method. */
    union block blocks[MAX_BLOCKS];
};

struct node *tree_nodes;
struct method_totals *tree_methods;

static struct {
    pthread_mutex_t lock; /* For making paths and blocks. */
    struct memory *memory;
    _Atomic uint32_t path_end;
    _Atomic uint32_t block_end;
    bool times_every_call;
    atomic_bool has_merged;
    atomic_bool times_infrequent;
    _Atomic unsigned doublings;
    int64_t short_timed; /* As of the last tick. */
} tree = {PTHREAD_MUTEX_INITIALIZER};

bool tree_prepare(bool times_every_call, struct error *err) {
    if (!tree.memory && !(tree.memory = region_map(sizeof *tree.memory, err)))
        return false;
    tree_nodes = tree.memory->nodes;
    tree_methods = tree.memory->methods;
    tree.path_end = 1;
    tree.block_end = 1;
    tree.times_every_call = times_every_call;
    tree.has_merged = false;
    tree.times_infrequent = true;
    tree.doublings = 0;
    tree.short_timed = 0;
    return true;
}

void tree_clear(void) {
    region_clear(tree.memory, sizeof *tree.memory);
}

static _Atomic uint16_t *find_path(uint32_t parent, uint32_t method) {
    for (uint64_t at = hash_mix(parent, (uint64_t)method << 32);; at++) {
        _Atomic uint16_t *place = &tree.memory->index[at % INDEX_SLOTS];
        uint32_t path = *place;
        if (!path || (tree_nodes[path].parent == parent && tree_nodes[path].method == method))
            return place;
    }
}

static bool has_room_below(uint32_t parent) {
    uint32_t depth = tree_nodes[parent].depth;
    return depth < TREE_MAX_DEPTH &&
           tree.path_end <
               TREE_MAX_PATHS / 2 + TREE_MAX_PATHS / 2 * SHALLOW / max_u64(depth, SHALLOW);
}

static uint32_t path_at(_Atomic uint16_t *place, uint32_t parent, uint32_t method) {
    uint32_t path = *place;
    return path && tree_nodes[path].parent == parent && tree_nodes[path].method == method ? path
                                                                                          : 0;
}

uint32_t tree_child(uint32_t parent, uint32_t method) {
    if (!node_is_path(parent) || method < METHOD_FIRST)
        return TREE_MAX_PATHS + method;
    uint32_t path = path_at(find_path(parent, method), parent, method);
    if (!path && has_room_below(parent)) {
        pthread_mutex_lock(&tree.lock);
        _Atomic uint16_t *place = find_path(parent, method);
        path = *place;
        if (!path && has_room_below(parent)) {
            struct node *node = &tree_nodes[tree.path_end];
            node->parent = parent;
            node->method = method;
            node->depth = tree_nodes[parent].depth + 1;
            for (uint32_t above = parent; above != TREE_ROOT; above = tree_nodes[above].parent)
                node->is_recursive |= tree_nodes[above].method == method;
            path = tree.path_end++;
            *place = (uint16_t)path;
        }
        pthread_mutex_unlock(&tree.lock);
    }
    if (!path && !tree.has_merged)
        tree.has_merged = true;
    return path ? path : TREE_MAX_PATHS + method;
}

uint32_t tree_stride(uint32_t node) {
    uint32_t method = node_method(node);
    if (method < METHOD_FIRST)
        return method == METHOD_SELDOM_TIMED ? MAX_STRIDE : 1;
    const struct method_totals *totals = &tree_methods[method];
    const struct node *known = &tree_nodes[node];
    uint64_t level_ns = known->level_ns;
    unsigned doublings = tree.doublings;
    if (tree.times_every_call || traced_methods[method].threshold_ns != TRACE_NO_THRESHOLD ||
        level_ns == 0)
        return 1;
    if (tree.times_infrequent && !totals->was_frequent &&
        totals->stood_for - totals->stood_for_at_tick < FREQUENT_CALLS_A_TICK)
        return 1;
    /* A method that is long on average, but mostly short, can itself be what costs too much. */
    if (known->total_ns - known->nested_ns >= known->calls * LONG_NS) {
        bool is_costly = doublings > MAX_DOUBLINGS / 2 && 2 * totals->short_timed > totals->timed;
        return (uint32_t)min_u64(1 + (uint64_t)known->calls / MANY_TIMED,
                                 is_costly ? 1U << doublings : 1);
    }
    /* While timing is cheap, it also follows a method that has turned slow, or is so at times. */
    if (doublings == 0 &&
        (level_ns >= LONG_NS ||
         (totals->outliers > 0 && totals->timed_ns >= totals->timed * LONG_NS / 2)))
        return 1;
    uint64_t stride = min_u64(((uint64_t)SPACING_NS << doublings) / level_ns,
                              ((uint64_t)totals->stood_for << doublings / 2) / CALLS_A_STRIDE);
    return (uint32_t)min_u64(max_u64(stride, 1), MAX_STRIDE);
}

/* Returns its calls since the last tick, or 0 when they were many. */
static int64_t take_infrequent_calls(struct method_totals *totals) {
    int64_t calls = totals->stood_for - totals->stood_for_at_tick;
    if (calls != 0 || totals->was_frequent) {
        SET_RELAXED(totals->stood_for_at_tick, totals->stood_for_at_tick + calls);
        SET_RELAXED(totals->was_frequent, calls >= FREQUENT_CALLS_A_TICK);
    }
    return totals->was_frequent ? 0 : calls;
}

void tree_tick(void) {
    int64_t timed = 0;
    int64_t infrequent = 0;
    for (uint32_t id = METHOD_FIRST, end = methods_end(); id < end; id++) {
        timed += tree_methods[id].short_timed;
        infrequent += take_infrequent_calls(&tree_methods[id]);
    }
    tree.times_infrequent = infrequent <= INFREQUENT_CALLS_A_TICK;
    if (timed - tree.short_timed > SHORT_CALLS_A_TICK && tree.doublings < MAX_DOUBLINGS)
        tree.doublings++;
    else if (timed - tree.short_timed < SHORT_CALLS_A_TICK / 4 && tree.doublings > 0)
        tree.doublings--;
    tree.short_timed = timed;
}

void tree_count(uint32_t parent, uint32_t node, int64_t calls, int64_t untimed) {
    if (parent >= TREE_WITH_STACK) {
        add_relaxed(&tree_methods[node_method(node)].counted[parent == TREE_WITH_STACK], calls);
        return;
    }
    add_relaxed(&tree_nodes[node].calls, calls);
    if (untimed > 0 && !tree_nodes[node].is_estimated)
        SET_RELAXED(tree_nodes[node].is_estimated, true);
    if (!node_is_path(node) && node_is_path(parent) && node_method(node) >= METHOD_FIRST)
        add_relaxed(&tree_nodes[parent].merged_calls, calls);
}

/* 0 when there is no room. */
static uint32_t new_block(void) {
    uint32_t block = tree.block_end;
    while (block < MAX_BLOCKS && !atomic_compare_exchange_weak(&tree.block_end, &block, block + 1))
        continue;
    return block % MAX_BLOCKS;
}

static void add_duration(struct method_totals *totals, uint64_t ns, int64_t calls) {
    unsigned octave = ns < STEPS ? 0 : 64 - STEP_BITS - (unsigned)__builtin_clzll(ns);
    union block *blocks = tree.memory->blocks;
    uint32_t top = totals->durations;
    if (!top)
        atomic_compare_exchange_strong(&totals->durations, &top, new_block());
    top = totals->durations;
    _Atomic uint16_t *place = &blocks[top].octaves[octave];
    uint16_t block = top ? *place : 0;
    if (top && !block)
        atomic_compare_exchange_strong(place, &block, (uint16_t)new_block());
    if (top && *place)
        add_relaxed(&blocks[*place].calls[(octave ? ns >> (octave - 1) : ns) % STEPS], calls);
    else
        totals->lacks_durations = true;
}

void tree_take_durations(uint32_t method, struct buffer *text) {
    union block *blocks = tree.memory->blocks;
    uint32_t top = tree_methods[method].durations;
    for (unsigned octave = 0; top && octave < OCTAVES; octave++) {
        uint32_t block = blocks[top].octaves[octave];
        for (uint64_t step = 0; block && step < STEPS; step++) {
            if (blocks[block].calls[step] == 0)
                continue;
            uint64_t middle = octave ? (2 * (STEPS + step) + 1) << (octave - 1) >> 1 : step;
            buffer_printf(text, "%s%" PRIu64 ":%" PRId64, text->size ? " " : "", middle,
                          atomic_exchange(&blocks[block].calls[step], 0));
        }
    }
}

static void add_time(uint32_t parent, uint32_t node, int64_t ns, bool is_nested) {
    /* First, as a total that was once seen too high stays so. */
    if (is_nested)
        add_relaxed(&tree_nodes[node].nested_ns, ns);
    add_relaxed(&tree_nodes[node].total_ns, ns);
    if (!node_is_path(node) && node_method(node) >= METHOD_FIRST)
        add_relaxed(&tree_nodes[parent].merged_ns, ns);
}

/* A timed call is open to interrupts and to the scheduler for far longer than an untimed one of a
 * tiny method. So a rare outlier stands only for itself. */
static bool is_accident(struct method_totals *totals, const struct node *node, int64_t ns) {
    enum { TIMES_THE_LEVEL = 32, CHANCE = 2000, FREE_ACCIDENTS = 2 };
    if (node->level_ns == 0 || ns < LONG_NS / 2 + TIMES_THE_LEVEL * node->level_ns)
        return false;
    SET_RELAXED(totals->outliers, totals->outliers + 1);
    return totals->outliers <= FREE_ACCIDENTS + totals->timed / CHANCE;
}

void tree_time(struct timed_call call) {
    struct node *node = &tree_nodes[call.node];
    struct method_totals *totals = &tree_methods[node_method(call.node)];
    int64_t ns = call.duration_ns;
    int64_t weight = is_accident(totals, node, ns) ? 1 : call.weight;
    if (weight < call.weight)
        tree_assume(call.parent, call.node, call.weight - 1);
    add_time(call.parent, call.node, ns * weight, call.is_nested);
    if (!call.is_nested)
        add_relaxed(&node->overhead_ns, call.overhead_ns * weight);
    if (!node_is_path(call.parent))
        add_relaxed(&tree_nodes[call.parent].merged_calls, call.weight);
    /* A histogram is cold memory, and a part of very many calls gives the same one. */
    if (tree.doublings == 0 || totals->timed < MANY_TIMED || weight >= THINNING)
        add_duration(totals, (uint64_t)ns, weight);
    else if (hash_mix(0, (uint64_t)totals->timed) % THINNING == 0)
        add_duration(totals, (uint64_t)ns, weight * THINNING);
    for (int64_t most = totals->max_ns;
         ns > most && !atomic_compare_exchange_weak(&totals->max_ns, &most, ns);)
        continue;

    uint16_t capped = (uint16_t)min_u64(max_u64((uint64_t)ns, 1), UINT16_MAX);
    SET_RELAXED(node->last_ns, capped);
    SET_RELAXED(node->last_was_nested, call.is_nested);
    SET_RELAXED(node->level_ns, (uint16_t)max_u64(capped, node->level_ns - node->level_ns / 3));
    SET_RELAXED(totals->stood_for, totals->stood_for + call.weight);
    if (ns < LONG_NS && traced_methods[node_method(call.node)].threshold_ns == TRACE_NO_THRESHOLD)
        SET_RELAXED(totals->short_timed, totals->short_timed + 1);
    SET_RELAXED(totals->timed, totals->timed + 1);
    SET_RELAXED(totals->timed_ns, totals->timed_ns + ns);
}

void tree_assume(uint32_t parent, uint32_t node, int64_t calls) {
    int64_t ns = tree_nodes[node].last_ns;
    if (calls == 0 || ns == 0 || parent >= TREE_WITH_STACK)
        return;
    /* These calls were let go untimed when the level was lower. */
    ns = (int64_t)min_u64((uint64_t)ns,
                          ((uint64_t)SPACING_NS << tree.doublings) * 2 / (uint64_t)calls);
    ns = ns < LONG_NS ? ns : LONG_NS;
    add_time(parent, node, calls * ns, tree_nodes[node].last_was_nested);
    add_duration(&tree_methods[node_method(node)], (uint64_t)ns, calls);
}

bool tree_has_merged(void) {
    return tree.has_merged;
}

uint32_t tree_path_end(void) {
    return tree.path_end;
}

size_t tree_memory_bytes(void) {
    return sizeof tree.memory->index + tree.block_end * sizeof(union block) +
           (tree.path_end + methods_end()) * sizeof(struct node) +
           methods_end() * sizeof(struct method_totals);
}
