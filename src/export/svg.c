/* The flame graph as a picture. It has no script, so it can go wherever an image can; each box has
 * a title, which a browser shows as its tooltip. */
#include "base/utf8.h"
#include "export/flame_boxes.h"
#include "export/flame_look.h"
#include "views/amount.h"

#include <ctype.h>
#include <math.h>

enum { WIDTH = 1200, MARGIN = 16, GRAPH_WIDTH = WIDTH - 2 * MARGIN, ROW = 18, PADDING = 4 };

/* The font is monospaced, so that text can be fitted without measuring it. */
#define CHARACTER_WIDTH 6.65
#define LEAST_BOX_SHARE 0.00025

#define INK "#171b21"
#define DIM "#59626e"
#define WARNING "#7d4e00"

struct character {
    size_t size;
    size_t columns;
};

/* The text is valid UTF-8. From U+1000 on, many characters are twice as wide. */
static struct character character_at(const char *text) {
    uint8_t lead = (uint8_t)*text;
    size_t size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    return (struct character){size, lead > 0xe0 ? 2 : 1};
}

/* The bytes at the start of the text that fit in so many columns. */
static size_t fitting_size(const char *text, size_t columns) {
    size_t size = 0;
    while (text[size] && character_at(text + size).columns <= columns) {
        columns -= character_at(text + size).columns;
        size += character_at(text + size).size;
    }
    return size;
}

/* XML cannot hold most control characters, U+FFFE or U+FFFF, even as references. */
static void put_text(FILE *out, const char *text, size_t size) {
    for (const char *end = text + size; text < end; text += character_at(text).size) {
        if (strchr("<>&", *text))
            fprintf(out, "&#%d;", *text);
        else if ((uint8_t)*text < ' ' || text_starts_with(text, "\xef\xbf\xbe") ||
                 text_starts_with(text, "\xef\xbf\xbf"))
            fputs("\xef\xbf\xbd", out);
        else
            fwrite(text, 1, character_at(text).size, out);
    }
}

/* Wraps at spaces. Returns the y below it; with no stream it only measures. */
static int put_paragraph(FILE *out, int y, const char *colour, const char *given) {
    struct buffer valid = {0};
    utf8_append(&valid, bytes_of(given));
    for (const char *text = buffer_text(&valid); *text; y += ROW) {
        size_t size = fitting_size(text, (size_t)(GRAPH_WIDTH / CHARACTER_WIDTH));
        const char *space = text[size] ? memrchr(text, ' ', size) : NULL;
        size = space ? (size_t)(space - text) + 1 : size;
        if (out) {
            fprintf(out, "<text x=\"%d\" y=\"%d\" fill=\"%s\">", MARGIN, y + 12, colour);
            put_text(out, text, size);
            fputs("</text>\n", out);
        }
        text += size;
    }
    buffer_free(&valid);
    return y;
}

static int put_words(FILE *out, int y, const struct flame_graph *graph, bool is_partial) {
    struct buffer facts = {0};
    buffer_printf(&facts, "%s", graph->subject);
    for (size_t i = 0; i < graph->facts.count; i++)
        buffer_printf(&facts, " | %s %s", graph->facts.items[i].name, graph->facts.items[i].text);
    y = put_paragraph(out, y, INK, buffer_text(&facts));
    buffer_free(&facts);
    for (uint32_t i = 1; i <= names_count(&graph->warnings); i++)
        y = put_paragraph(out, y, WARNING, names_text(&graph->warnings, i));
    for (uint32_t i = 1; i <= names_count(&graph->notes); i++)
        y = put_paragraph(out, y, DIM, names_text(&graph->notes, i));
    return is_partial ? put_paragraph(out, y, DIM, "Frames under 0.025% are not drawn.") : y;
}

/* Ends at the right margin. */
static void put_legend(FILE *out, const struct look *looks, size_t count) {
    enum { SWATCH = 12, GAP = 5, SPACE = 18 };
    double x = WIDTH - MARGIN + SPACE;
    for (size_t i = count; i-- > 0;) {
        x -= SWATCH + GAP + CHARACTER_WIDTH * (double)strlen(looks[i].name) + SPACE;
        fprintf(out,
                "<rect x=\"%.0f\" y=\"19\" width=\"%d\" height=\"%d\" rx=\"3\" fill=\"%s\"/>"
                "<text x=\"%.0f\" y=\"29\">%s</text>\n",
                x, SWATCH, SWATCH, looks[i].fill, x + SWATCH + GAP, looks[i].name);
    }
}

static const char *without_package(const char *label) {
    const char *at = label;
    while (islower((unsigned char)*at)) {
        size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (at[size] != '.')
            return label;
        at += size + 1;
    }
    return isupper((unsigned char)*at) ? at : label;
}

static void put_label(FILE *out, const char *label, double x, int y, double width, bool is_dark) {
    size_t columns = (size_t)(fmax(width - 2 * PADDING, 0) / CHARACTER_WIDTH);
    if (columns < 4)
        return;
    if (label[fitting_size(label, columns)])
        label = without_package(label);
    bool fits = !label[fitting_size(label, columns)];
    fprintf(out, "<text x=\"%.1f\" y=\"%d\"%s>", x + PADDING, y + 12,
            is_dark ? " fill=\"#fff\"" : "");
    put_text(out, label, fitting_size(label, fits ? columns : columns - 1));
    fputs(fits ? "</text>" : "\xe2\x80\xa6</text>", out);
}

/* Writes the figures of the box's title, and returns its look. */
static struct look put_figures(FILE *out, const struct flame_graph *graph,
                               const struct flame_box *box) {
    if (graph->noise) {
        struct change change = noise_between(graph->noise, box->sides, box->drift);
        struct look look = look_of_change(change);
        fprintf(out, " (%s: %.2f%% to %.2f%%, noise %.2f)", look.name, 100 * change.before,
                100 * change.after, 100 * change.noise);
        return look;
    }
    const struct profile *profile = &graph->profiles[SIDE_BEFORE];
    struct estimate cost = box->sides[SIDE_BEFORE];
    fputs(" (", out);
    if (profile->unit != UNIT_NONE)
        fprintf(out, "%s, ", amount_format(profile->unit, cost.weight).text);
    double count = profile->unit == UNIT_NONE ? cost.weight : round(cost.count);
    fprintf(out, "%s %s, %.2f%%)", amount_format(UNIT_NONE, count).text, amount_counted(profile),
            100 * box->width);
    unsigned kind = box->frame.method ? look_of_frame(graph->model, box->frame) : LOOK_PLAIN;
    return graph->has_kinds || kind == LOOK_PLAIN ? KIND_LOOKS[kind] : ANY_KIND_LOOK;
}

static void put_box(FILE *out, const struct flame_graph *graph, const struct flame_box *box,
                    int top) {
    struct buffer label = {0};
    struct frame frame = box->frame;
    buffer_printf(&label, "%s",
                  frame.method ? model_method(graph->model, frame.method)->label : "all");
    if (frame.line)
        buffer_printf(&label, ":%u", (unsigned)frame.line);
    double x = MARGIN + box->left * GRAPH_WIDTH;
    double width = box->width * GRAPH_WIDTH;
    int y = top + (int)box->depth * ROW;

    fputs("<g><title>", out);
    put_text(out, buffer_text(&label), label.size);
    struct look look = put_figures(out, graph, box);
    double calls = calls_count(&graph->calls, frame.method);
    if (calls >= 0 && calls < 0x1p63)
        fprintf(out, ", %s calls in all", units_format(UNIT_NONE, (int64_t)calls).text);
    fprintf(out, "</title><rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>", x,
            y, width - fmin(1, width / 4), ROW - 1, look.fill);
    put_label(out, buffer_text(&label), x, y, width, look.is_dark);
    fputs("</g>\n", out);
    buffer_free(&label);
}

void svg_write(const struct flame_graph *graph, FILE *out) {
    enum { WORDS_TOP = 42 };
    struct flame_boxes boxes = flame_boxes_of(graph, LEAST_BOX_SHARE);
    int top = put_words(NULL, WORDS_TOP, graph, boxes.is_partial) + MARGIN / 2;
    int height = top + (int)boxes.rows * ROW + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" fill=\"" INK "\" font-size=\"11\" "
            "font-family=\"ui-monospace, Menlo, 'DejaVu Sans Mono', monospace\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"31\" font-size=\"17\" font-weight=\"bold\" "
            "font-family=\"system-ui, sans-serif\">",
            WIDTH, height, WIDTH, height, MARGIN);
    struct buffer title = {0};
    utf8_append(&title, bytes_of(graph->title));
    put_text(out, buffer_text(&title), title.size);
    buffer_free(&title);
    fputs("</text>\n", out);
    if (graph->noise)
        put_legend(out, VERDICT_LOOKS, VERDICT_LOOK_COUNT);
    else if (graph->has_kinds)
        put_legend(out, KIND_LOOKS, LOOK_PLAIN);
    put_words(out, WORDS_TOP, graph, boxes.is_partial);
    for (size_t i = 0; i < boxes.all.count; i++)
        put_box(out, graph, &boxes.all.items[i], top);
    fputs("</svg>\n", out);
    free(boxes.all.items);
}
