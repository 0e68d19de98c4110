/* A growing run of bytes. Start from {0}.
 *
 * When memory runs out the write is skipped and `failed` latches: write all, then test once. */
#ifndef IJEN_BASE_BUFFER_H
#define IJEN_BASE_BUFFER_H

#include "base/base.h"

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

MUST_CHECK bool buffer_grow(struct buffer *buffer, size_t more);

/* Makes room for `more` bytes at data + size. The caller fills them and advances size. */
MUST_CHECK static inline bool buffer_reserve(struct buffer *buffer, size_t more) {
    return LIKELY(buffer->capacity - buffer->size > more) || buffer_grow(buffer, more);
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size) {
    if (size > 0 && buffer_reserve(buffer, size)) {
        memcpy(buffer->data + buffer->size, data, size);
        buffer->size += size;
    }
}

static inline void buffer_append_byte(struct buffer *buffer, uint8_t byte) {
    if (buffer_reserve(buffer, 1))
        buffer->data[buffer->size++] = byte;
}

static inline struct bytes buffer_bytes(const struct buffer *buffer) {
    return (struct bytes){buffer->data, buffer->size};
}

PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* The contents as a terminated string, valid until the next write. */
const char *buffer_text(struct buffer *buffer);

/* Leaves the buffer empty and usable. */
void buffer_free(struct buffer *buffer);

#endif
