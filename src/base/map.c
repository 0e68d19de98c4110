#include "base/map.h"

#include <stdlib.h>

static bool grow(struct map *map) {
    struct map bigger = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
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
    if (map->count >= map->capacity / 4 * 3 && !grow(map))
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
