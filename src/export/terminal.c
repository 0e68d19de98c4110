#include "export/terminal.h"

#include "base/utf8.h"

#include <wchar.h>

static const char *const STYLES[] = {
    [STYLE_TITLE] = "\033[1m", [STYLE_FAINT] = "\033[2m", [STYLE_WARNING] = "\033[33m"};
static const char ELLIPSIS[] = "\xe2\x80\xa6";

struct terminal terminal_open(FILE *out, bool has_colour) {
    struct terminal terminal = {out, has_colour, newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0)};
    terminal.previous = uselocale(terminal.utf8);
    return terminal;
}

void terminal_close(struct terminal *terminal) {
    uselocale(terminal->previous);
    if (terminal->utf8)
        freelocale(terminal->utf8);
}

struct glyph {
    char text[12];
    size_t width;
};

static bool is_control(uint32_t code) {
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < ' ' || (code >= 0x7f && code < 0xa0) || reorders;
}

static struct glyph take_glyph(struct bytes *text) {
    struct glyph glyph = {.width = 1};
    const uint8_t *start = text->data;
    uint32_t code = utf8_take(text);
    if (code == '\n' || code == '\t' || code == '\r') {
        snprintf(glyph.text, sizeof glyph.text, "\\%c",
                 code == '\n'   ? 'n'
                 : code == '\t' ? 't'
                                : 'r');
        glyph.width = 2;
    } else if (is_control(code)) {
        glyph.width = (size_t)snprintf(glyph.text, sizeof glyph.text, "\\u%04x", (unsigned)code);
    } else {
        memcpy(glyph.text, start, (size_t)(text->data - start));
        int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);
        glyph.width = width >= 0 ? (size_t)width : 1;
    }
    return glyph;
}

static size_t width_of(struct bytes text) {
    size_t width = 0;
    while (text.size > 0)
        width += take_glyph(&text).width;
    return width;
}

size_t terminal_width(const char *text) {
    return width_of(bytes_of(text));
}

static void write_bytes(const struct terminal *terminal, struct bytes text, enum style style) {
    bool is_styled = terminal->has_colour && style != STYLE_PLAIN;
    if (is_styled)
        fputs(STYLES[style], terminal->out);
    while (text.size > 0)
        fputs(take_glyph(&text).text, terminal->out);
    if (is_styled)
        fputs("\033[0m", terminal->out);
}

void terminal_write(const struct terminal *terminal, const char *text, enum style style) {
    write_bytes(terminal, bytes_of(text), style);
}

/* The longest start of the text that fits. */
static struct bytes start_within(struct bytes text, size_t width) {
    struct bytes rest = text;
    size_t size = 0;
    for (size_t used = 0; rest.size > 0 && (used += take_glyph(&rest).width) <= width;)
        size = text.size - rest.size;
    return (struct bytes){text.data, size};
}

size_t terminal_write_cut(const struct terminal *terminal, const char *text, enum style style,
                          size_t width, bool keeps_end) {
    struct bytes kept = bytes_of(text);
    size_t used = width_of(kept);
    if (used <= width) {
        write_bytes(terminal, kept, style);
        return used;
    }
    if (width == 0)
        return 0;
    if (keeps_end) {
        while (used > width - 1)
            used -= take_glyph(&kept).width;
        terminal_write(terminal, ELLIPSIS, STYLE_FAINT);
        write_bytes(terminal, kept, style);
    } else {
        kept = start_within(kept, width - 1);
        write_bytes(terminal, kept, style);
        terminal_write(terminal, ELLIPSIS, STYLE_FAINT);
    }
    return width_of(kept) + 1;
}

void terminal_paragraph(const struct terminal *terminal, const char *text, enum style style,
                        size_t indent, size_t width) {
    /* The widest glyph, an escape, must fit. */
    size_t room = width == 0 ? SIZE_MAX : max_u64(width, indent + 8) - indent;
    do {
        struct bytes whole = {(const uint8_t *)text, strcspn(text, "\n")};
        struct bytes line = start_within(whole, room);
        const uint8_t *space =
            line.size < whole.size ? memrchr(line.data, ' ', line.size + 1) : NULL;
        line.size = space ? (size_t)(space - line.data) : line.size;
        terminal_pad(terminal, line.size > 0 ? indent : 0);
        for (const uint8_t *tab; (tab = memchr(line.data, '\t', line.size)) != NULL;) {
            size_t before = (size_t)(tab - line.data);
            write_bytes(terminal, (struct bytes){line.data, before}, style);
            terminal_pad(terminal, 2);
            line = (struct bytes){tab + 1, line.size - before - 1};
        }
        write_bytes(terminal, line, style);
        fputc('\n', terminal->out);
        text = (const char *)line.data + line.size;
        text += *text == '\n' || *text == ' ';
    } while (*text);
}

void terminal_pad(const struct terminal *terminal, size_t columns) {
    while (columns-- > 0)
        fputc(' ', terminal->out);
}
