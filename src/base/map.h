/* A hash table from 64-bit keys to non-zero 32-bit values. Start from {0}. One thread at a time. */
#ifndef IJEN_BASE_MAP_H
#define IJEN_BASE_MAP_H

#include "base/hash.h"

struct __attribute__((packed, aligned(4))) map_slot {
    uint64_t key;
    uint32_t value; /* 0 marks a free slot. */
};

struct map {
    struct map_slot *slots;
    size_t capacity; /* 0 or a power of two. */
    size_t count;
};

/* The slot that holds key, or the free one where it belongs. The map must have slots. */
static inline struct map_slot *map_probe(const struct map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t at = (size_t)hash_mix(0, key) & mask;
    while (map->slots[at].value != 0 && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

/* 0 when the key is absent. */
static inline uint32_t map_get(const struct map *map, uint64_t key) {
    return map->capacity ? map_probe(map, key)->value : 0;
}

/* Starts fetching the key's slot. In a large map, call it some keys ahead of using them.
 * Unless it is inlined first, GCC drops the call as one that has no effect. */
static ALWAYS_INLINE void map_prefetch(const struct map *map, uint64_t key) {
    if (map->capacity)
        __builtin_prefetch(&map->slots[(size_t)hash_mix(0, key) & (map->capacity - 1)]);
}

/* Makes room for `count` keys in all. False, with the map unchanged, when memory runs out. */
MUST_CHECK bool map_reserve(struct map *map, size_t count);

/* Adds or replaces. False, with the map unchanged, when memory runs out. */
MUST_CHECK bool map_put(struct map *map, uint64_t key, uint32_t value);

/* Forgets every key and keeps the memory. */
void map_clear(struct map *map);

/* Leaves the map empty and usable. */
void map_free(struct map *map);

#endif
