/* Constants added after a class's own, whose indexes therefore hold. Start from {.count}.
 *
 * When the pool is full or memory runs out these give 0 and `failed` latches. */
#ifndef IJEN_CLASSFILE_ADDITIONS_H
#define IJEN_CLASSFILE_ADDITIONS_H

#include "base/buffer.h"
#include "base/map.h"

struct additions {
    uint32_t count; /* Of the whole pool. */
    struct buffer entries;
    struct map indexes; /* By the hash of the entry. */
    bool failed;
};

uint16_t additions_text(struct additions *pool, struct bytes text);
uint16_t additions_class(struct additions *pool, struct bytes name);
uint16_t additions_integer(struct additions *pool, int32_t value);
uint16_t additions_method(struct additions *pool, const char *owner, const char *name,
                          const char *descriptor);
void additions_free(struct additions *pool);

/* Appends a big-endian number. */
static inline void buffer_put(struct buffer *out, uint64_t value, size_t size) {
    if (!buffer_reserve(out, size))
        return;
    while (size-- > 0)
        out->data[out->size++] = (uint8_t)(value >> (8 * size));
}

/* Overwrites one that was appended before. */
static inline void buffer_patch(struct buffer *out, size_t at, uint64_t value, size_t size) {
    while (!out->failed && size-- > 0)
        out->data[at++] = (uint8_t)(value >> (8 * size));
}

#endif
