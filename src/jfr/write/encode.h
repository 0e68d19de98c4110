/* JFR's primitive encodings, with compressed integers. */
#ifndef IJEN_JFR_WRITE_ENCODE_H
#define IJEN_JFR_WRITE_ENCODE_H

#include "base/buffer.h"

enum { JFR_MAX_NUMBER_BYTES = 9 };

/* Seven bits a byte, least significant first; a ninth byte holds eight. */
static inline uint8_t *jfr_encode_number(uint8_t *out, uint64_t value) {
    for (size_t i = 1; value >= 0x80 && i < JFR_MAX_NUMBER_BYTES; i++) {
        *out++ = (uint8_t)(value | 0x80);
        value >>= 7;
    }
    *out++ = (uint8_t)value;
    return out;
}

static inline void jfr_put_number(struct buffer *out, uint64_t value) {
    if (buffer_reserve(out, JFR_MAX_NUMBER_BYTES))
        out->size = (size_t)(jfr_encode_number(out->data + out->size, value) - out->data);
}

/* Takes UTF-8, or the JVM's modified UTF-8. Text whose data is NULL is written as null. */
void jfr_put_string(struct buffer *out, struct bytes text);

/* The same in the one encoding that async-profiler's converter takes for a symbol. The JDK reads
 * an empty one as null when it is the first of its field (StringParser.CharsetParser). */
void jfr_put_utf8(struct buffer *out, struct bytes text);

/* NULL is written as null. */
void jfr_put_text(struct buffer *out, const char *text);

/* An event starts with its own size. Pass what jfr_event_begin returns to jfr_event_end. */
size_t jfr_event_begin(struct buffer *out, uint64_t type_id);
void jfr_event_end(struct buffer *out, size_t start);

#endif
