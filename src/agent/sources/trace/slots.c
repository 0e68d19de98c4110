#include "agent/sources/trace/slots.h"

#include "agent/sources/trace/region.h"
#include "agent/sources/trace/tree.h"
#include "os/thread.h"

#include <sched.h>

enum {
    PLATFORM_SLOTS = 1 << 14,
    VIRTUAL_SLOTS = 1 << 15,
    MAX_PROBES = 32, /* The hooks look in the first place only. */
    ID_BITS = 21,
    /* A table starts small and grows fourfold, while the first part of the room lasts. */
    SMALLEST_TABLE = 1 << 10,
    TABLE_SIZES = 6,
    GROWTH_ROOM = 8 << 20,
    TABLE_ROOM = GROWTH_ROOM + PLATFORM_SLOTS * SMALLEST_TABLE,
};

struct entry {
    uint64_t word; /* The parent, the method and the node, in ID_BITS each. */
    volatile int32_t left;
    uint16_t granted;
    uint16_t collected; /* Of those used, the calls that the tree has. */
};

struct memory {
    struct slot slots[PLATFORM_SLOTS + VIRTUAL_SLOTS];
    uint8_t tables[TABLE_ROOM];
};

_Static_assert(sizeof(struct slot) == 128 && sizeof(struct entry) == 16 &&
                   offsetof(struct slot, current) == 16 && offsetof(struct slot, quick_hooks) == 24,
               "Trace.java knows this layout");
_Static_assert(offsetof(struct memory, tables) < 1 << 24, "a token holds a slot's offset");

static struct {
    pthread_mutex_t lock; /* For the tables' room. */
    struct memory *memory;
    _Atomic uint32_t table_bytes;
    uint32_t free_tables[TABLE_SIZES];
    _Atomic uint64_t in_use[PLATFORM_SLOTS / 64];
    _Atomic uint32_t threads, peak_threads;
    atomic_bool has_virtual;
} slots = {PTHREAD_MUTEX_INITIALIZER};

bool slots_prepare(struct error *err) {
    /* A hook that was held up may have written to it since. */
    slots_clear();
    return slots.memory || (slots.memory = region_map(sizeof *slots.memory, err));
}

void slots_clear(void) {
    region_clear(slots.memory, sizeof *slots.memory);
    memset(slots.free_tables, 0, sizeof slots.free_tables);
    for (size_t i = 0; i < COUNT_OF(slots.in_use); i++)
        slots.in_use[i] = 0;
    slots.table_bytes = 0;
    slots.threads = 0;
    slots.peak_threads = 0;
    slots.has_virtual = false;
}

uintptr_t slots_memory(void) {
    return (uintptr_t)slots.memory;
}

static void lock(struct slot *slot) {
    while (atomic_exchange_explicit(&slot->is_locked, true, memory_order_acquire))
        sched_yield();
}

static void unlock(struct slot *slot) {
    atomic_store_explicit(&slot->is_locked, false, memory_order_release);
}

static struct entry *entries_at(uint32_t offset) {
    return (struct entry *)(slots_memory() + offset);
}

static uint32_t table_bytes(const struct slot *slot) {
    return slot->table ? slot->table_mask + 2 * (uint32_t)sizeof(struct entry) : 0;
}

static uint32_t *free_list_for(uint32_t bytes) {
    return &slots.free_tables[__builtin_ctz(bytes / SMALLEST_TABLE) / 2];
}

/* 0 when there is no room. */
static uint32_t new_table(uint32_t bytes) {
    pthread_mutex_lock(&slots.lock);
    uint32_t table = *free_list_for(bytes);
    if (table) {
        *free_list_for(bytes) = (uint32_t)entries_at(table)->word;
        memset(entries_at(table), 0, bytes);
    } else if (slots.table_bytes + bytes <= (bytes == SMALLEST_TABLE ? TABLE_ROOM : GROWTH_ROOM)) {
        table = (uint32_t)offsetof(struct memory, tables) + slots.table_bytes;
        slots.table_bytes += bytes;
    }
    pthread_mutex_unlock(&slots.lock);
    return table;
}

static uint32_t parent_of(const struct entry *entry) {
    return (uint32_t)(entry->word >> 2 * ID_BITS);
}

static uint32_t node_of(const struct entry *entry) {
    return entry->word % (1 << ID_BITS);
}

/* Returns how many of the grant have been used. */
static int32_t collect(struct entry *entry, int32_t more_calls) {
    int32_t used = entry->granted - entry->left;
    int32_t untimed = used - entry->collected;
    if (untimed + more_calls > 0)
        tree_count(parent_of(entry), node_of(entry), untimed + more_calls, untimed);
    entry->collected = (uint16_t)used;
    return used;
}

static void collect_table(const struct slot *slot, bool is_last) {
    struct entry *entries = entries_at(slot->table);
    for (size_t i = 0; i < table_bytes(slot) / sizeof *entries; i++) {
        int32_t used = entries[i].granted ? collect(&entries[i], 0) : 0;
        if (is_last && used > 0)
            tree_assume(parent_of(&entries[i]), node_of(&entries[i]), used);
    }
}

/* `table` may be 0. */
static void replace_table(struct slot *slot, uint32_t table, uint32_t bytes) {
    if (slot->table) {
        collect_table(slot, true);
        pthread_mutex_lock(&slots.lock);
        entries_at(slot->table)->word = *free_list_for(table_bytes(slot));
        *free_list_for(table_bytes(slot)) = slot->table;
        pthread_mutex_unlock(&slots.lock);
    }
    slot->table = table;
    slot->table_mask = table ? bytes - 2 * (uint32_t)sizeof(struct entry) : 0;
}

static struct slot *find(struct slot *first, size_t count, int64_t java_id, bool claims,
                         bool *is_new) {
    *is_new = false;
    /* A thread that is attaching itself has no id yet. */
    for (size_t i = 0; java_id > 0 && i < MAX_PROBES; i++) {
        if (first[((size_t)java_id + i) % count].key == ~java_id)
            return &first[((size_t)java_id + i) % count];
        /* Only a thread that found its own place taken is elsewhere. */
        if (i == 0 && first[(size_t)java_id % count].displaced == 0)
            break;
    }
    for (size_t i = 0; claims && java_id > 0 && i < MAX_PROBES; i++) {
        struct slot *slot = &first[((size_t)java_id + i) % count];
        int64_t none = 0;
        if (slot->key == 0 && atomic_compare_exchange_strong(&slot->key, &none, ~java_id)) {
            if (i > 0)
                first[(size_t)java_id % count].displaced++;
            *is_new = true;
            return slot;
        }
    }
    return NULL;
}

struct slot *slots_find_platform(int64_t java_id, bool claims) {
    bool is_new;
    struct slot *slot = find(slots.memory->slots, PLATFORM_SLOTS, java_id, claims, &is_new);
    if (!is_new)
        return slot;
    size_t index = (size_t)(slot - slots.memory->slots);
    lock(slot);
    replace_table(slot, new_table(SMALLEST_TABLE), SMALLEST_TABLE);
    slot->tid = thread_id_of(pthread_self());
    slot->random = (uint64_t)clock_now_ns() | 1;
    unlock(slot);
    slots.in_use[index / 64] |= UINT64_C(1) << index % 64;
    uint32_t threads = ++slots.threads;
    if (threads > slots.peak_threads)
        slots.peak_threads = threads;
    return slot;
}

struct slot *slots_find_virtual(int64_t java_id, bool claims, bool *is_new) {
    if (!slots.has_virtual)
        slots.has_virtual = true;
    return find(slots.memory->slots + PLATFORM_SLOTS, VIRTUAL_SLOTS, java_id, claims, is_new);
}

void slots_release(struct slot *slot) {
    size_t index = (size_t)(slot - slots.memory->slots);
    size_t home = index < PLATFORM_SLOTS ? (size_t)~slot->key % PLATFORM_SLOTS
                                         : PLATFORM_SLOTS + (size_t)~slot->key % VIRTUAL_SLOTS;
    if (index < PLATFORM_SLOTS) {
        lock(slot);
        replace_table(slot, 0, 0);
        unlock(slot);
        slots.in_use[index / 64] &= ~(UINT64_C(1) << index % 64);
        slots.threads--;
    }
    if (home != index)
        slots.memory->slots[home].displaced--;
    slot->current = slot->top = slot->evictions = 0;
    atomic_store_explicit(&slot->key, 0, memory_order_release);
}

/* The methods of a class have ids in a row, and so share cache lines and pages. */
static struct entry *pair_for(const struct slot *slot, uint64_t key) {
    uint32_t pair =
        ((uint32_t)(key >> ID_BITS) * 0x9e3779b1U >> 17) + (uint32_t)key % (1 << ID_BITS);
    return entries_at(slot->table + (pair * 2 * (uint32_t)sizeof(struct entry) & slot->table_mask));
}

static void grow_if_crowded(struct slot *slot) {
    uint32_t bytes = table_bytes(slot);
    if (++slot->evictions < bytes / sizeof(struct entry) / 2)
        return;
    slot->evictions = 0;
    uint32_t larger = bytes < SMALLEST_TABLE << 2 * (TABLE_SIZES - 1) ? new_table(4 * bytes) : 0;
    if (larger)
        replace_table(slot, larger, 4 * bytes);
}

/* The newer of a pair comes first. */
static struct entry *make_entry(struct slot *slot, uint64_t key, uint32_t node) {
    if (pair_for(slot, key)[1].word)
        grow_if_crowded(slot);
    struct entry *pair = pair_for(slot, key);
    if (pair[1].granted)
        tree_assume(parent_of(&pair[1]), node_of(&pair[1]), collect(&pair[1], 0));
    pair[1] = pair[0];
    pair[0] = (struct entry){key << ID_BITS | node};
    return pair;
}

/* On average one less than the stride, and at random, so that no period in the calls misleads. */
static uint16_t draw_grant(struct slot *slot, uint32_t stride) {
    slot->random = slot->random * UINT64_C(6364136223846793005) + 1;
    return (uint16_t)((slot->random >> 32) * (2 * stride - 1) >> 32);
}

struct turn slots_take_turn(struct slot *slot, uint32_t parent, uint32_t method, uint32_t stride) {
    if (!slot || !slot->table) {
        uint32_t node = tree_child(parent, method);
        tree_count(parent, node, 1, 0);
        return (struct turn){node, 1};
    }
    if (parent < TREE_MAX_NODES && !node_is_path(parent))
        parent = TREE_ANY_MERGED;
    uint64_t key = (uint64_t)parent << ID_BITS | method;
    lock(slot);
    struct entry *entry = pair_for(slot, key);
    entry += entry->word >> ID_BITS != key;
    struct turn turn = {.was_known = entry->word >> ID_BITS == key};
    if (!turn.was_known)
        entry = make_entry(slot, key, tree_child(parent, method));
    turn.node = node_of(entry);
    if (entry->left > 0) {
        entry->left--;
    } else {
        bool is_traced = stride == 0;
        stride = is_traced ? tree_stride(turn.node) : stride;
        /* Timing each first call would favour those that come after a pause. */
        bool waits = is_traced && !turn.was_known && stride > 1;
        turn.weight = waits ? 0 : (uint32_t)collect(entry, 1) + 1;
        entry->left = draw_grant(slot, stride);
        entry->granted = (uint16_t)(entry->left + waits);
        entry->collected = 0;
    }
    unlock(slot);
    return turn;
}

void slots_collect(bool is_last) {
    for (size_t index = 0; index < PLATFORM_SLOTS; index++) {
        if (!(slots.in_use[index / 64] >> index % 64 & 1))
            continue;
        lock(&slots.memory->slots[index]);
        collect_table(&slots.memory->slots[index], is_last);
        unlock(&slots.memory->slots[index]);
    }
}

void slots_look(int64_t elapsed_ns) {
    for (size_t word = 0; word < COUNT_OF(slots.in_use); word++) {
        for (uint64_t bits = slots.in_use[word]; bits; bits &= bits - 1) {
            uint32_t node = slots.memory->slots[word * 64 + (size_t)__builtin_ctzll(bits)].current;
            if (!node_is_path(node) && node < TREE_MAX_NODES)
                add_relaxed(&tree_methods[node_method(node)].seen_ns, elapsed_ns);
        }
    }
}

bool slots_have_virtual_threads(void) {
    return slots.has_virtual;
}

uint32_t slots_peak_threads(void) {
    return slots.has_virtual ? VIRTUAL_SLOTS : slots.peak_threads;
}

size_t slots_memory_bytes(void) {
    return slots.table_bytes + (PLATFORM_SLOTS * (size_t)(slots.peak_threads > 32) +
                                VIRTUAL_SLOTS * (size_t)slots.has_virtual) *
                                   sizeof(struct slot);
}
