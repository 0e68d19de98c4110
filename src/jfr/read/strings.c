#include "jfr/read/strings.h"

#include "base/utf8.h"
#include "jfr/read/varint.h"

static void read_units(struct cursor *in, enum jfr_encoding encoding, struct buffer *out) {
    uint64_t count = jfr_varint(in);
    uint32_t high = 0;
    for (uint64_t i = 0; i < count && !in->overrun; i++) {
        uint32_t unit = encoding == JFR_STRING_LATIN1 ? cursor_u8(in) : (uint16_t)jfr_varint(in);
        utf8_append_unit(out, unit, &high);
    }
    utf8_finish(out, &high);
}

void jfr_string_read(struct cursor *in, struct buffer *out) {
    enum jfr_encoding encoding = cursor_u8(in);
    if (encoding <= JFR_STRING_EMPTY)
        return;
    if (encoding > JFR_STRING_LATIN1) {
        cursor_fail(in);
    } else if (encoding == JFR_STRING_POOLED) {
        jfr_varint(in);
    } else if (out && encoding != JFR_STRING_UTF8) {
        read_units(in, encoding, out);
    } else if (encoding == JFR_STRING_UTF16) {
        jfr_skip_varints(in, jfr_varint(in));
    } else {
        struct bytes text = cursor_take(in, jfr_varint(in));
        if (out)
            utf8_append(out, text);
    }
}
