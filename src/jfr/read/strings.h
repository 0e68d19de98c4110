/* JFR's six ways to write a string. */
#ifndef IJEN_JFR_READ_STRINGS_H
#define IJEN_JFR_READ_STRINGS_H

#include "base/buffer.h"
#include "base/cursor.h"

enum jfr_encoding {
    JFR_STRING_NULL,
    JFR_STRING_EMPTY,
    JFR_STRING_POOLED,
    JFR_STRING_UTF8,
    JFR_STRING_UTF16,
    JFR_STRING_LATIN1,
};

/* Passes over a string and, unless `out` is NULL, appends it as valid UTF-8. A pooled string adds
 * nothing: the caller looks it up first. */
void jfr_string_read(struct cursor *in, struct buffer *out);

#endif
