#include "classfile/additions.h"

#include "classfile/class_file.h"

/* An entry is a tag, a number of `size` bytes, and for text the text. */
static uint16_t add(struct additions *pool, enum pool_tag tag, uint32_t number, size_t size,
                    struct bytes text) {
    uint64_t key = hash_bytes((uint64_t)tag << 32 | number, text.data, text.size);
    uint32_t known = map_get(&pool->indexes, key);
    if (known)
        return (uint16_t)known;
    if (pool->failed || pool->count >= UINT16_MAX || text.size > UINT16_MAX ||
        !buffer_reserve(&pool->entries, 1 + size + text.size) ||
        !map_put(&pool->indexes, key, pool->count)) {
        pool->failed = true;
        return 0;
    }
    buffer_append_byte(&pool->entries, tag);
    buffer_put(&pool->entries, number, size);
    buffer_append(&pool->entries, text.data, text.size);
    return (uint16_t)pool->count++;
}

uint16_t additions_text(struct additions *pool, struct bytes text) {
    return add(pool, POOL_UTF8, (uint32_t)text.size, 2, text);
}

uint16_t additions_class(struct additions *pool, struct bytes name) {
    return add(pool, POOL_CLASS, additions_text(pool, name), 2, bytes_of(""));
}

uint16_t additions_integer(struct additions *pool, int32_t value) {
    return add(pool, POOL_INTEGER, (uint32_t)value, 4, bytes_of(""));
}

uint16_t additions_method(struct additions *pool, const char *owner, const char *name,
                          const char *descriptor) {
    uint32_t owner_index = additions_class(pool, bytes_of(owner));
    uint32_t name_index = additions_text(pool, bytes_of(name));
    uint32_t type_index = additions_text(pool, bytes_of(descriptor));
    uint32_t both = add(pool, POOL_NAME_AND_TYPE, name_index << 16 | type_index, 4, bytes_of(""));
    return add(pool, POOL_METHOD, owner_index << 16 | both, 4, bytes_of(""));
}

void additions_free(struct additions *pool) {
    buffer_free(&pool->entries);
    map_free(&pool->indexes);
}
