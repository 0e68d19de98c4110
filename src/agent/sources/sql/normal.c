#include "agent/sources/sql/normal.h"

enum {
    LETTERS = 32,
    HEAD_BYTES = 2048,
    TAIL_BYTES = 1024,
    MAX_TOKEN_BYTES = 3 * TOKEN_MAX_UNITS + 16,
};

/* What the last token says of the next. */
enum hint {
    NO_HINT,
    OPERAND,  /* A sign here belongs to a number. */
    COMPARED, /* The same, and what is in double quotes is probably a string. */
    NAME,
    TEST, /* TRUE is not a value here. */
    BOOLEAN,
    IDENTIFIED,
    PASSWORD,
    ESCAPE,
    IN_LIST,
    ROWS,
    ARRAY_ITEMS,
};

/* By their first letter. */
static const struct keyword {
    const char *word;
    enum hint hint;
} KEYWORDS[LETTERS][5] = {
    ['A' % LETTERS] = {{"AND ", OPERAND}, {"ARRAY ", ARRAY_ITEMS}},
    ['B' % LETTERS] = {{"BETWEEN ", COMPARED}},
    ['E' % LETTERS] = {{"ELSE ", COMPARED}, {"ESCAPE ", ESCAPE}},
    ['F' % LETTERS] = {{"FROM ", NAME}, {"FALSE ", BOOLEAN}},
    ['I' %
        LETTERS] = {{"IN ", IN_LIST}, {"INTO ", NAME}, {"IS ", TEST}, {"IDENTIFIED ", IDENTIFIED}},
    ['J' % LETTERS] = {{"JOIN ", NAME}},
    ['L' % LETTERS] = {{"LIKE ", COMPARED}},
    ['N' % LETTERS] = {{"NOT ", TEST}},
    ['P' % LETTERS] = {{"PASSWORD ", COMPARED}},
    ['S' % LETTERS] = {{"SELECT ", OPERAND}},
    ['T' % LETTERS] = {{"THEN ", COMPARED}, {"TABLE ", NAME}, {"TRUE ", BOOLEAN}},
    ['U' % LETTERS] = {{"UPDATE ", NAME}},
    ['V' % LETTERS] = {{"VALUES ", ROWS}},
};

struct writing {
    struct tokens tokens;
    struct token token;
    struct normal_form *out;
    enum hint hint;
    size_t head_bytes; /* 0 until the middle has been cut. */
};

static void advance(struct writing *writing) {
    tokens_take(&writing->tokens, &writing->token);
}

static bool is_over(const struct writing *writing) {
    return writing->token.kind <= TOKEN_UNSURE;
}

static bool is_symbol(const struct writing *writing, char symbol) {
    return writing->token.kind == TOKEN_SYMBOL && writing->token.units[0] == symbol;
}

static size_t character_start(const char *text, size_t at) {
    while (((uint8_t)text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

static NOINLINE void cut_middle(struct writing *writing) {
    static const char GAP[] = " [...] ";
    struct normal_form *out = writing->out;
    if (!writing->head_bytes) {
        size_t head = character_start(out->text, HEAD_BYTES);
        memcpy(out->text + head, GAP, sizeof GAP - 1);
        writing->head_bytes = head + sizeof GAP - 1;
    }
    size_t tail = character_start(out->text, out->size - TAIL_BYTES);
    memmove(out->text + writing->head_bytes, out->text + tail, out->size - tail);
    out->size = writing->head_bytes + out->size - tail;
}

/* Where MAX_TOKEN_BYTES can be written. */
static ALWAYS_INLINE char *room(struct writing *writing, bool after_space) {
    struct normal_form *out = writing->out;
    if (out->size + MAX_TOKEN_BYTES > NORMAL_MAX_BYTES)
        cut_middle(writing);
    if (after_space && out->size > 0)
        out->text[out->size++] = ' ';
    return out->text + out->size;
}

static void put_text(struct writing *writing, bool after_space, const char *text) {
    char *to = room(writing, after_space);
    while (*text)
        *to++ = *text++;
    writing->out->size = (size_t)(to - writing->out->text);
}

/* Returns how many units it took. */
static ALWAYS_INLINE size_t put_wide(char **to, const uint16_t *units, size_t left) {
    bool is_pair = left > 1 && units[0] >> 10 == 0x36 && units[1] >> 10 == 0x37;
    uint32_t code = is_pair ? 0x10000 + ((units[0] & 0x3ffU) << 10 | (units[1] & 0x3ffU))
                    : units[0] >> 11 == 0x1b ? 0xfffd
                                             : units[0];
    int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *(*to)++ = (char)(0xff80U >> more | code >> 6 * more);
    while (more-- > 0)
        *(*to)++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return 1 + is_pair;
}

static void put_token(struct writing *writing) {
    const uint16_t *unit = writing->token.units;
    const uint16_t *end = unit + writing->token.length;
    char *to = room(writing, writing->token.follows_space);
    while (unit < end) {
        if (LIKELY(*unit < 0x80))
            *to++ = (char)*unit++;
        else
            unit += put_wide(&to, unit, (size_t)(end - unit));
    }
    writing->out->size = (size_t)(to - writing->out->text);
}

static void note_list(struct writing *writing, uint64_t items) {
    writing->out->longest_list =
        (uint32_t)min_u64(max_u64(writing->out->longest_list, items), INT32_MAX);
}

/* Through the bracket that closes the outermost of `depth`. Returns the items within that. */
static uint64_t skip_items(struct writing *writing, size_t depth) {
    uint64_t commas = 0;
    bool is_empty = true;
    for (; depth > 0 && !is_over(writing); advance(writing)) {
        depth += is_symbol(writing, '(') || is_symbol(writing, '[');
        depth -= is_symbol(writing, ')') || is_symbol(writing, ']');
        commas += depth == 1 && is_symbol(writing, ',');
        is_empty &= depth == 0;
    }
    return commas + !is_empty;
}

static void put_list(struct writing *writing) {
    size_t depth = 0;
    for (; is_symbol(writing, '('); advance(writing))
        depth++;
    if (token_is_among(&writing->token, "SELECT WITH VALUES ")) {
        for (size_t i = 0; i < depth; i++)
            put_text(writing, i == 0, "(");
        return;
    }
    put_text(writing, true, "(...)");
    note_list(writing, skip_items(writing, depth));
}

static void put_rows(struct writing *writing) {
    uint64_t rows = 0;
    bool has_comma = true;
    put_text(writing, true, "(...)");
    for (; has_comma && is_symbol(writing, '('); rows++) {
        advance(writing);
        skip_items(writing, 1);
        has_comma = is_symbol(writing, ',');
        if (has_comma)
            advance(writing);
    }
    if (has_comma)
        put_text(writing, false, ",");
    note_list(writing, rows);
}

static void put_array(struct writing *writing) {
    put_text(writing, false, "[...]");
    advance(writing);
    note_list(writing, skip_items(writing, 1));
}

static enum hint hint_of(const struct token *token, enum hint last) {
    if (token->kind == TOKEN_SYMBOL) {
        uint16_t symbol = token->units[0];
        return symbol == '=' || symbol == '<' || symbol == '>' ? COMPARED
               : symbol == '.'                                 ? NAME
               : symbol == ')' || symbol == ']'                ? NO_HINT
                                                               : OPERAND;
    }
    if (last == IDENTIFIED && token_is_among(token, "BY REPLACE "))
        return PASSWORD;
    if (token->kind != TOKEN_WORD || token->length < 2)
        return NO_HINT;
    for (const struct keyword *row = KEYWORDS[token->units[0] % LETTERS]; row->word; row++) {
        if (row->word[1] == (token->units[1] & ~0x20) && token_is_among(token, row->word))
            return row->hint;
    }
    return NO_HINT;
}

static bool is_value(const struct writing *writing, enum hint own) {
    const struct token *token = &writing->token;
    enum hint hint = writing->hint;
    if (token->kind == TOKEN_VALUE || hint == PASSWORD)
        return true;
    if (token->kind == TOKEN_QUOTED)
        return hint != NAME && token->next != '.' &&
               (hint == COMPARED ||
                writing->tokens.input->dialects & DIALECT_DOUBLE_QUOTED_STRINGS);
    return own == BOOLEAN && hint != TEST && hint != NAME;
}

static bool is_sign(const struct writing *writing) {
    return (writing->hint == OPERAND || writing->hint == COMPARED) && is_symbol(writing, '-') &&
           writing->token.next >= '0' && writing->token.next <= '9';
}

static void put_next(struct writing *writing) {
    enum hint hint = writing->hint;
    bool follows_space = writing->token.follows_space;
    if (is_sign(writing))
        advance(writing);
    enum hint own = hint_of(&writing->token, hint);
    bool hides = is_value(writing, own);
    writing->hint = NO_HINT;
    if (hint == IN_LIST && is_symbol(writing, '(')) {
        put_list(writing);
    } else if (hint == ROWS && is_symbol(writing, '(')) {
        put_rows(writing);
    } else if (hint == ARRAY_ITEMS && is_symbol(writing, '[')) {
        put_array(writing);
    } else if (!is_over(writing)) {
        if (hides)
            put_text(writing, follows_space, "?");
        else
            put_token(writing);
        writing->hint = hint == PASSWORD ? IDENTIFIED : hides ? NO_HINT : own;
        if (writing->hint == ESCAPE)
            tokens_take_escape(&writing->tokens, &writing->token);
        else
            advance(writing);
    }
}

void normal_form_of(const struct sql_input *input, struct normal_form *out) {
    struct writing writing;
    writing.out = out;
    writing.hint = NO_HINT;
    writing.head_bytes = out->size = out->longest_list = 0;
    tokens_begin(&writing.tokens, input);
    for (advance(&writing); !is_over(&writing);)
        put_next(&writing);
    if (writing.token.kind == TOKEN_UNSURE)
        put_text(&writing, true, "[...]");
    out->text[out->size] = 0;
}

void normal_fold_digits(struct normal_form *form) {
    size_t size = 0;
    bool was_digit = false;
    for (size_t i = 0; i < form->size; i++) {
        bool is_digit = form->text[i] >= '0' && form->text[i] <= '9';
        if (!is_digit || !was_digit)
            form->text[size++] = (char)(is_digit ? '?' : form->text[i]);
        was_digit = is_digit;
    }
    form->text[form->size = size] = 0;
}
