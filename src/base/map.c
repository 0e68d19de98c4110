#include "base/map.h"

#include <stdlib.h>

bool map_reserve(struct map *map, size_t count) {
    struct map bigger = {.capacity = max_u64(map->capacity, 16), .count = map->count};
    while (count > bigger.capacity / 4 * 3)
        bigger.capacity *= 2;
    if (bigger.capacity == map->capacity)
        return true;
    bigger.slots = calloc(bigger.capacity, sizeof *bigger.slots);
    if (!bigger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value != 0)
            *map_probe(&bigger, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = bigger;
    return true;
}

bool map_put(struct map *map, uint64_t key, uint32_t value) {
    if (map->count >= map->capacity / 4 * 3 && !map_reserve(map, map->count + 1))
        return false;
    struct map_slot *slot = map_probe(map, key);
    map->count += slot->value == 0;
    *slot = (struct map_slot){key, value};
    return true;
}

void map_clear(struct map *map) {
    if (map->count > 0)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void map_free(struct map *map) {
    free(map->slots);
    *map = (struct map){0};
}
