/* Writing text from a recording where a person reads it. Control characters are shown as escapes,
 * so that a name cannot move the cursor, change colours or forge a row. */
#ifndef IJEN_EXPORT_TERMINAL_H
#define IJEN_EXPORT_TERMINAL_H

#include "base/base.h"

#include <locale.h>
#include <stdio.h>

enum style { STYLE_PLAIN, STYLE_TITLE, STYLE_FAINT, STYLE_WARNING };

struct terminal {
    FILE *out;
    bool has_colour;
    locale_t utf8, previous;
};

/* Between these two, the calling thread measures characters as UTF-8. */
struct terminal terminal_open(FILE *out, bool has_colour);
void terminal_close(struct terminal *terminal);

/* The columns that the text takes. */
size_t terminal_width(const char *text);

void terminal_write(const struct terminal *terminal, const char *text, enum style style);

/* Writes at most `width` columns, with an ellipsis for what is cut. Returns the columns taken. */
size_t terminal_write_cut(const struct terminal *terminal, const char *text, enum style style,
                          size_t width, bool keeps_end);

/* Indented lines, broken at newlines, and at spaces to fit `width` unless that is 0. */
void terminal_paragraph(const struct terminal *terminal, const char *text, enum style style,
                        size_t indent, size_t width);

void terminal_pad(const struct terminal *terminal, size_t columns);

#endif
