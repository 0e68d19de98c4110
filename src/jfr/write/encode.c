#include "jfr/write/encode.h"

enum { STRING_NULL = 0, STRING_EMPTY = 1, STRING_UTF8 = 3 };

/* Modified UTF-8 differs in two ways (JVM specification, 4.4.7): NUL takes two bytes, and a
 * character past U+FFFF is a pair of three-byte surrogates. Returns the bytes that were read. */
static size_t standardise(const uint8_t *in, size_t left, uint8_t out[4], size_t *size) {
    if (left >= 2 && in[0] == 0xc0 && in[1] == 0x80) {
        out[0] = 0;
        *size = 1;
        return 2;
    }
    if (left >= 6 && in[0] == 0xed && (in[1] & 0xf0) == 0xa0 && in[3] == 0xed &&
        (in[4] & 0xf0) == 0xb0) {
        uint32_t code = 0x10000 + ((in[1] & 0x0fU) << 16 | (in[2] & 0x3fU) << 10 |
                                   (in[4] & 0x0fU) << 6 | (in[5] & 0x3fU));
        out[0] = (uint8_t)(0xf0 | code >> 18);
        for (size_t i = 1; i < 4; i++)
            out[i] = (uint8_t)(0x80 | (code >> (6 * (3 - i)) & 0x3f));
        *size = 4;
        return 6;
    }
    out[0] = in[0];
    *size = 1;
    return 1;
}

void jfr_put_utf8(struct buffer *out, struct bytes text) {
    buffer_append_byte(out, STRING_UTF8);
    if (!memchr(text.data, 0xed, text.size) && !memchr(text.data, 0xc0, text.size)) {
        jfr_put_number(out, text.size);
        buffer_append(out, text.data, text.size);
        return;
    }
    uint8_t character[4];
    size_t size;
    size_t total = 0;
    for (size_t at = 0; at < text.size; total += size)
        at += standardise(text.data + at, text.size - at, character, &size);
    jfr_put_number(out, total);
    for (size_t at = 0; at < text.size;) {
        at += standardise(text.data + at, text.size - at, character, &size);
        buffer_append(out, character, size);
    }
}

void jfr_put_string(struct buffer *out, struct bytes text) {
    if (text.size == 0)
        buffer_append_byte(out, text.data ? STRING_EMPTY : STRING_NULL);
    else
        jfr_put_utf8(out, text);
}

void jfr_put_text(struct buffer *out, const char *text) {
    jfr_put_string(out, text ? bytes_of(text) : (struct bytes){0});
}

size_t jfr_event_begin(struct buffer *out, uint64_t type_id) {
    size_t start = out->size;
    buffer_append_byte(out, 0);
    jfr_put_number(out, type_id);
    return start;
}

void jfr_event_end(struct buffer *out, size_t start) {
    if (!buffer_reserve(out, JFR_MAX_NUMBER_BYTES) || out->failed)
        return;
    size_t body = out->size - start - 1;
    size_t width = 1;
    while ((body + width) >> (7 * width) != 0)
        width++;
    if (width > 1)
        memmove(out->data + start + width, out->data + start + 1, body);
    jfr_encode_number(out->data + start, body + width);
    out->size = start + width + body;
}
