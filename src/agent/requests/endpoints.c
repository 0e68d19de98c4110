#include "agent/requests/endpoints.h"

#include "base/hash.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    ENDPOINTS_MAX = 1 << HANDLE_ENDPOINT_BITS,
    OTHER = 1,
    INDEX_SLOTS = 4 * ENDPOINTS_MAX,
    PREFIX_SLOTS = 8 * ENDPOINTS_MAX,
    MAX_SIBLINGS = 100,
    CANDIDATES = 4096,
    FREQUENT_VOTES = 10,
};

static const uint32_t LIMITS[] = {[CLAIM_NOT_FOUND] = 50,
                                  [CLAIM_TURNED_AWAY] = 100,
                                  [CLAIM_PATH] = 500,
                                  [CLAIM_FREQUENT] = 100,
                                  [CLAIM_NAMED] = ENDPOINTS_MAX};

/* Nothing is ever taken out, so readers need no lock. */
struct tables {
    _Atomic uint32_t end;
    _Atomic uint32_t claimed[COUNT_OF(LIMITS)];
    atomic_bool ran_short;
    uint32_t prefix_count;
    _Atomic uint16_t index[INDEX_SLOTS];
    struct prefix { /* Of paths, up to a slash. */
        _Atomic uint64_t hash;
        _Atomic uint32_t children;
    } prefixes[PREFIX_SLOTS];
    _Atomic uint32_t candidates[CANDIDATES]; /* Bits of a hash, and in the lowest byte its votes. */
    struct endpoint endpoints[ENDPOINTS_MAX];
};

static struct tables *tables;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static uint64_t hash_of(const char *name, size_t size) {
    return hash_bytes(0, name, size) | UINT64_C(1) << 63;
}

static _Atomic uint16_t *index_of(uint64_t hash) {
    size_t at = hash % INDEX_SLOTS;
    while (tables->index[at] && tables->endpoints[tables->index[at]].hash != hash)
        at = (at + 1) % INDEX_SLOTS;
    return &tables->index[at];
}

/* The free entry that index_of stopped at may have been filled since. */
static uint32_t find(uint64_t hash) {
    uint32_t number = *index_of(hash);
    return tables->endpoints[number].hash == hash ? number : 0;
}

static struct prefix *prefix_of(const char *name, size_t size, bool *is_known) {
    uint64_t hash = hash_of(name, size);
    size_t at = hash % PREFIX_SLOTS;
    while (tables->prefixes[at].hash && tables->prefixes[at].hash != hash)
        at = (at + 1) % PREFIX_SLOTS;
    *is_known = tables->prefixes[at].hash == hash;
    return &tables->prefixes[at];
}

static void add_prefixes(const char *name) {
    struct prefix *parent = NULL;
    for (size_t size = strcspn(name, "/"); tables->prefix_count < PREFIX_SLOTS / 2;) {
        bool is_known;
        struct prefix *prefix = prefix_of(name, size, &is_known);
        if (!is_known) {
            prefix->hash = hash_of(name, size);
            tables->prefix_count++;
            if (parent)
                parent->children++;
        }
        if (!name[size])
            return;
        parent = prefix;
        size += 1 + strcspn(name + size + 1, "/");
    }
}

static void fold_crowds(const char *name, char folded[ENDPOINT_NAME_BYTES]) {
    size_t size = strcspn(name, "/");
    memcpy(folded, name, size);
    for (name += size; *name;) {
        size_t segment = 1 + strcspn(name + 1, "/");
        if (size + max_u64(segment, sizeof FOLDED_SEGMENT) >= ENDPOINT_NAME_BYTES)
            break;
        bool is_known;
        bool is_crowded = prefix_of(folded, size, &is_known)->children >= MAX_SIBLINGS;
        memcpy(folded + size, name, segment);
        name += segment;
        prefix_of(folded, size + segment, &is_known);
        if (is_crowded && !is_known) {
            segment = strlen("/" FOLDED_SEGMENT);
            memcpy(folded + size, "/" FOLDED_SEGMENT, segment);
        }
        size += segment;
    }
    folded[size] = 0;
}

static uint32_t unused_key(uint64_t hash) {
    for (;; hash = hash_mix(hash, 1)) {
        uint32_t key = context_endpoint_key(hash >> 16);
        uint32_t number = 1;
        while (number < tables->end && tables->endpoints[number].key != key)
            number++;
        if (key != 0 && number == tables->end)
            return key;
    }
}

static bool has_room(enum endpoint_claim claim) {
    return tables->end < ENDPOINTS_MAX && tables->claimed[claim] < LIMITS[claim];
}

static uint32_t add(const char *name, uint64_t hash, enum endpoint_claim claim) {
    pthread_mutex_lock(&adding);
    uint32_t number = find(hash);
    if (!number && has_room(claim)) {
        number = tables->end;
        struct endpoint *endpoint = &tables->endpoints[number];
        endpoint->hash = hash;
        endpoint->key = unused_key(hash);
        memcpy(endpoint->name, name, strlen(name) + 1);
        if (claim == CLAIM_PATH)
            add_prefixes(name);
        tables->claimed[claim]++;
        tables->end++;
        *index_of(hash) = (uint16_t)number;
    }
    pthread_mutex_unlock(&adding);
    return number;
}

/* A majority vote among the paths that share a slot. Those that come once cancel each other out,
 * and a vote that is lost in a race does no harm. */
static bool is_frequent(uint64_t hash) {
    _Atomic uint32_t *slot = &tables->candidates[hash % CANDIDATES];
    uint32_t name = (uint32_t)(hash >> 16) << 8;
    uint32_t held = *slot;
    uint32_t votes = held & UINT8_MAX;
    bool is_held = held - votes == name;
    if (is_held && votes + 1 >= FREQUENT_VOTES)
        return true;
    atomic_store_explicit(slot,
                          is_held     ? held + 1
                          : votes > 0 ? held - 1
                                      : name + 1,
                          memory_order_relaxed);
    return false;
}

enum endpoint_claim endpoints_claim_of(int status) {
    enum { NOT_MODIFIED = 304, NOT_FOUND = 404, NOT_IMPLEMENTED = 501, BAD_VERSION = 505 };
    if (status == NOT_FOUND)
        return CLAIM_NOT_FOUND;
    bool is_turned_away = (status >= 300 && status < 500 && status != NOT_MODIFIED) ||
                          status == NOT_IMPLEMENTED || status == BAD_VERSION;
    return is_turned_away ? CLAIM_TURNED_AWAY : CLAIM_PATH;
}

uint32_t endpoints_number(const char *name, enum endpoint_claim claim) {
    char folded[ENDPOINT_NAME_BYTES];
    uint64_t hash = hash_of(name, strlen(name));
    uint32_t number = find(hash);
    /* A scanner that comes back is frequent too, so only paths that are served have a vote. */
    if (!number && claim == CLAIM_PATH && has_room(CLAIM_FREQUENT) && is_frequent(hash))
        number = add(name, hash, CLAIM_FREQUENT);
    if (!number && claim != CLAIM_NAMED) {
        fold_crowds(name, folded);
        name = folded;
        hash = hash_of(name, strlen(name));
        number = find(hash);
    }
    if (!number && has_room(claim))
        number = add(name, hash, claim);
    if (!number && !tables->ran_short)
        tables->ran_short = true;
    return number ? number : OTHER;
}

bool endpoints_open(struct error *err) {
    void *memory = mmap(NULL, sizeof *tables, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return error_errno(err, "no memory for endpoints");
    madvise(memory, sizeof *tables, MADV_NOHUGEPAGE);
    tables = memory;
    tables->end = OTHER;
    endpoints_number("(other)", CLAIM_NAMED);
    return true;
}

void endpoints_close(void) {
    munmap(tables, sizeof *tables);
    tables = NULL;
}

size_t endpoints_memory_bytes(void) {
    return offsetof(struct tables, endpoints) + tables->end * sizeof(struct endpoint);
}

uint32_t endpoints_end(void) {
    return tables->end;
}

struct endpoint *endpoint_at(uint32_t number) {
    return &tables->endpoints[number];
}

bool endpoints_ran_short(void) {
    return tables->ran_short;
}
