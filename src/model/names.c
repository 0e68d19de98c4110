#include "model/names.h"

uint32_t names_intern(struct names *names, struct bytes text) {
    uint64_t hash = hash_bytes(0, text.data, text.size);
    /* Texts whose hashes collide take the following keys. */
    for (uint32_t name; (name = map_get(&names->by_hash, hash)) != 0; hash++) {
        if (bytes_equal(names->texts.items[name - 1], text))
            return name;
    }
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
