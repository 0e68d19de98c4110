/* Reading untrusted bytes. A read past the end yields 0, moves to the end and latches `overrun`:
 * read all, then test once. */
#ifndef IJEN_BASE_CURSOR_H
#define IJEN_BASE_CURSOR_H

#include "base/base.h"

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
};

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset) {
    return (struct cursor){bytes.data + min_u64(offset, bytes.size), bytes.data + bytes.size,
                           offset > bytes.size};
}

static inline size_t cursor_left(const struct cursor *in) {
    return (size_t)(in->end - in->at);
}

static inline void cursor_fail(struct cursor *in) {
    in->at = in->end;
    in->overrun = true;
}

static inline struct bytes cursor_take(struct cursor *in, uint64_t size) {
    if (UNLIKELY(size > cursor_left(in))) {
        cursor_fail(in);
        return (struct bytes){in->at, 0};
    }
    in->at += size;
    return (struct bytes){in->at - size, size};
}

static inline uint8_t cursor_u8(struct cursor *in) {
    if (LIKELY(in->at < in->end))
        return *in->at++;
    in->overrun = true;
    return 0;
}

/* A big-endian number of 1 to 8 bytes. */
static inline uint64_t cursor_be(struct cursor *in, size_t size) {
    struct bytes bytes = cursor_take(in, size);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value = value << 8 | bytes.data[i];
    return value;
}

#endif
