/* JFR's integers: seven bits a byte, lowest first, and a ninth byte that holds eight. */
#ifndef IJEN_JFR_READ_VARINT_H
#define IJEN_JFR_READ_VARINT_H

#include "base/cursor.h"

enum { JFR_MAX_VARINT_BYTES = 9 };

#define JFR_HIGH_BITS UINT64_C(0x8080808080808080)

static ALWAYS_INLINE uint64_t jfr_load_word(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Closes the gaps that the continuation bits leave in up to eight bytes of a varint. */
static ALWAYS_INLINE uint64_t jfr_squeeze(uint64_t word) {
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    return (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* Lengths vary at random in a recording, so the usual path has no branch that depends on one. */
static ALWAYS_INLINE uint64_t jfr_varint(struct cursor *in) {
    if (LIKELY(cursor_left(in) >= JFR_MAX_VARINT_BYTES)) {
        uint64_t word = jfr_load_word(in->at);
        uint64_t ends = ~word & JFR_HIGH_BITS;
        if (UNLIKELY(ends == 0)) {
            in->at += JFR_MAX_VARINT_BYTES;
            return jfr_squeeze(word) | (uint64_t)in->at[-1] << 56;
        }
        in->at += __builtin_ctzll(ends) / 8 + 1;
        return jfr_squeeze(word & (ends ^ (ends - 1)));
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* Counts the bytes that end a varint, a word at a time, and stops at the start of a varint when
 * few are left or one may have a ninth byte, which ends it whatever its high bit. */
static inline uint64_t jfr_skip_words(struct cursor *in, uint64_t count) {
    const uint8_t *at = in->at;
    uint64_t previous_ends = UINT64_C(1) << 63;
    for (; count >= 8 && in->end - at >= 8; at += 8) {
        uint64_t ends = ~jfr_load_word(at) & JFR_HIGH_BITS;
        if (UNLIKELY((ends & (0 - ends)) - 1 >= previous_ends)) /* Over 8 bytes from end to end. */
            break;
        count -= (ends >> 7) * (JFR_HIGH_BITS >> 7) >> 56;
        previous_ends = ends;
    }
    in->at = at - __builtin_clzll(previous_ends) / 8;
    return count;
}

static inline void jfr_skip_varints(struct cursor *from, uint64_t count) {
    struct cursor in = *from;
    while (count > 0 && !in.overrun) {
        if (count >= 8)
            count = jfr_skip_words(&in, count);
        if (count > 0) {
            jfr_varint(&in);
            count--;
        }
    }
    *from = in;
}

#endif
