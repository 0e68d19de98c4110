#include "unwind/sites.h"

#include "base/hash.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    PREPARED_BYTES = 128 << 10,
    HUGE_PAGE = 2 << 20,
    INDEX_SLOTS = 1 << 17,
    MAX_RECORDS = INDEX_SLOTS / 8 * 7,
    INDEX_BYTES = INDEX_SLOTS * sizeof(uint64_t),
    BLOCK_BYTES = 10 << 20,
    RECORD_BYTES = BLOCK_BYTES - sizeof(struct rule_cache) - INDEX_BYTES,
    /* An index slot is the top of a key above a record's offset. With the bits that chose the slot,
     * a false match has odds near 1 in 10^11 per look-up, so records need no comparing. */
    OFFSET_BITS = 24,
    MAX_LABEL_BYTES = 200,
    /* Keeps each kind of key apart from the others. */
    SEED_SITE = 1,
    SEED_LABEL,
    SEED_KERNEL,
    SEED_ADOPTED,
};

_Static_assert(RECORD_BYTES <= 1 << OFFSET_BITS, "a record's offset must fit in an index slot");

struct sites *sites_create(struct error *err) {
    uint8_t *mapping = mmap(NULL, BLOCK_BYTES + HUGE_PAGE, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        error_errno(err, "no memory for the stack walker");
        return NULL;
    }
    size_t before = -(uintptr_t)mapping % HUGE_PAGE;
    uint8_t *block = mapping + before;
    if (before)
        munmap(mapping, before);
    munmap(block + BLOCK_BYTES, HUGE_PAGE - before);
    /* A walk starts with cold caches, and a miss in the TLB costs more than the look-up itself. */
    madvise(block, BLOCK_BYTES, MADV_HUGEPAGE);
    /* Take the page faults here rather than in signal handlers. */
    memset(block, 0, sizeof(struct rule_cache) + INDEX_BYTES);

    /* The header is the first record, which also keeps 0 from being an id. */
    uint8_t *records = block + sizeof(struct rule_cache) + INDEX_BYTES;
    struct sites *sites = (void *)records;
    sites->rules = (void *)block;
    sites->index = (void *)(block + sizeof(struct rule_cache));
    sites->records = records;
    sites->used_bytes = sizeof *sites;
    sites_prepare(sites);
    return sites;
}

void sites_destroy(struct sites *sites) {
    if (sites)
        munmap(sites->rules, BLOCK_BYTES);
}

size_t sites_memory_bytes(const struct sites *sites) {
    size_t touched = BLOCK_BYTES - RECORD_BYTES + min_u64(sites->used_bytes, RECORD_BYTES);
    return (touched + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

void sites_prepare(struct sites *sites) {
    size_t end = min_u64(sites->used_bytes + PREPARED_BYTES, RECORD_BYTES);
    /* A write that changes nothing, as a walk may be filling the same place. */
    for (size_t at = sites->used_bytes; at < end; at += PAGE)
        __atomic_fetch_add(&sites->records[at], 0, __ATOMIC_RELAXED);
}

bool sites_are_crowded(const struct sites *sites) {
    return sites->used_bytes > RECORD_BYTES / 4 * 3 || sites->count > MAX_RECORDS / 4 * 3;
}

uint32_t sites_find(const struct sites *sites, uint64_t key) {
    for (size_t at = key;; at++) {
        uint64_t slot = atomic_load_explicit(&sites->index[at % INDEX_SLOTS], memory_order_acquire);
        if (slot == 0 || (slot ^ key) >> OFFSET_BITS == 0)
            return slot & ((1U << OFFSET_BITS) - 1);
    }
}

static uint32_t allocate(struct sites *sites, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (sites->used_bytes > RECORD_BYTES || sites->count++ >= MAX_RECORDS)
        return 0;
    uint32_t offset = atomic_fetch_add(&sites->used_bytes, (uint32_t)size);
    return offset + size <= RECORD_BYTES ? offset : 0;
}

/* Two threads may add the same thing at once. Both records are good, and look-ups find one. */
static uint32_t publish(struct sites *sites, uint64_t key, uint32_t id) {
    for (size_t at = key;; at++) {
        uint64_t empty = 0;
        if (atomic_compare_exchange_strong(&sites->index[at % INDEX_SLOTS], &empty,
                                           key >> OFFSET_BITS << OFFSET_BITS | id))
            return id;
    }
}

void sites_prefetch(const struct sites *sites, uint64_t key) {
    __builtin_prefetch((const void *)&sites->index[key % INDEX_SLOTS]);
}

void sites_add_key(struct sites *sites, uint64_t key, uint32_t id) {
    if (sites->count++ < MAX_RECORDS)
        publish(sites, key, id);
}

static uint32_t add_function(struct sites *sites, const struct function_description *description) {
    size_t size = offsetof(struct function, text);
    for (size_t i = 0; i < TEXT_COUNT; i++)
        size += description->texts[i].size;
    uint32_t id = allocate(sites, size);
    if (!id)
        return 0;
    struct function *function = sites_function(sites, id);
    function->kind = (uint8_t)description->kind;
    function->access = description->access;
    function->address = description->address;
    function->base = description->base;
    function->resident_path = description->resident_path;
    uint8_t *text = function->text;
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        function->sizes[i] = (uint16_t)description->texts[i].size;
        peek_copy(text, description->texts[i]);
        text += description->texts[i].size;
    }
    return id;
}

uint32_t sites_add_function(struct sites *sites, uint64_t key,
                            const struct function_description *description) {
    uint32_t id = add_function(sites, description);
    return id ? publish(sites, key, id) : 0;
}

uint32_t sites_intern(struct sites *sites, enum frame_kind kind, const struct site_frame *frames,
                      size_t count) {
    uint64_t key = hash_bytes(hash_mix(SEED_SITE, kind), frames, count * sizeof *frames);
    uint32_t id = sites_find(sites, key);
    if (id)
        return id;
    id = allocate(sites, sizeof(struct site) + count * sizeof *frames);
    if (!id)
        return 0;
    struct site *site = (void *)(sites->records + id);
    site->kind = (uint8_t)kind;
    site->count = (uint8_t)count;
    for (size_t i = 0; i < count; i++)
        site->frames[i] = frames[i];
    return publish(sites, key, id);
}

uint32_t sites_intern_plain(struct sites *sites, uint64_t key, enum frame_kind kind,
                            const struct function_description *description) {
    /* The index leads from the key straight to the site, which is this function's only one. */
    uint32_t id = sites_find(sites, key);
    if (id)
        return id;
    struct site_frame frame = {add_function(sites, description)};
    id = frame.function ? allocate(sites, sizeof(struct site) + sizeof frame) : 0;
    if (!id)
        return 0;
    struct site *site = (void *)(sites->records + id);
    site->kind = (uint8_t)kind;
    site->count = 1;
    site->frames[0] = frame;
    return publish(sites, key, id);
}

uint32_t sites_intern_label(struct sites *sites, uintptr_t text) {
    struct function_description label = {.kind = FUNCTION_LABEL};
    label.texts[TEXT_NAME] = peek_string(text, MAX_LABEL_BYTES);
    return sites_intern_plain(sites, peek_hash(SEED_LABEL, label.texts[TEXT_NAME]), FRAME_NATIVE,
                              &label);
}

uint32_t sites_intern_kernel(struct sites *sites, uintptr_t address) {
    struct function_description function = {.kind = FUNCTION_KERNEL, .address = address};
    return sites_intern_plain(sites, hash_mix(SEED_KERNEL, address), FRAME_KERNEL, &function);
}

static uint32_t adopt_function(struct sites *sites, const struct function *old, uint64_t key) {
    uint32_t id = sites_find(sites, key);
    if (id)
        return id;
    struct function_description description = {old->kind, old->access, old->address, old->base,
                                               old->resident_path};
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        struct bytes text = function_text(old, i);
        description.texts[i] = (struct peek_text){(uintptr_t)text.data, (uint32_t)text.size};
    }
    return sites_add_function(sites, key, &description);
}

uint32_t sites_adopt(struct sites *sites, const struct sites *from, uint32_t id, uint64_t seed) {
    if (sites->used_bytes > RECORD_BYTES / 2 || sites->count > MAX_RECORDS / 2)
        return 0;
    const struct site *site = sites_site(from, id);
    struct site_frame frames[SITE_MAX_FRAMES];
    for (size_t i = 0; i < site->count; i++) {
        frames[i] = site->frames[i];
        uint64_t key = hash_mix(hash_mix(SEED_ADOPTED, seed), frames[i].function);
        frames[i].function = adopt_function(sites, sites_function(from, frames[i].function), key);
        if (!frames[i].function)
            return 0;
    }
    return sites_intern(sites, site->kind, frames, site->count);
}
