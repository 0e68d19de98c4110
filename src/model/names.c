#include "model/names.h"

/* Texts whose hashes collide take the following keys. Leaves `hash` at the last that it tried. */
static inline uint32_t find(const struct names *names, struct bytes text, uint64_t *hash) {
    *hash = hash_bytes(0, text.data, text.size);
    for (uint32_t name; (name = map_get(&names->by_hash, *hash)) != 0; ++*hash) {
        if (bytes_equal(names->texts.items[name - 1], text))
            return name;
    }
    return 0;
}

uint32_t names_find(const struct names *names, struct bytes text) {
    uint64_t hash;
    return find(names, text, &hash);
}

uint32_t names_intern(struct names *names, struct bytes text) {
    uint64_t hash;
    uint32_t known = find(names, text, &hash);
    if (known)
        return known;
    struct bytes copy = {(const uint8_t *)arena_text(&names->arena, text), text.size};
    ARRAY_PUSH(names->texts, copy);
    memory_require(names->texts.count < UINT32_MAX &&
                   map_put(&names->by_hash, hash, names_count(names)));
    return names_count(names);
}

void names_free(struct names *names) {
    free(names->texts.items);
    map_free(&names->by_hash);
    arena_free(&names->arena);
    *names = (struct names){0};
}
