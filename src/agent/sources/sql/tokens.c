#include "agent/sources/sql/tokens.h"

enum { LOOKAHEAD = TOKEN_MAX_UNITS + 4 };

/* What may touch a string's opening quote and is part of it, and what may touch it and is not. */
static const char PREFIXES[] = "N E X B R Q NQ ";
static const char BEFORE_STRINGS[] = "DATE TIME TIMESTAMP INTERVAL LIKE ILIKE SELECT AND OR "
                                     "WHEN THEN ELSE BETWEEN ESCAPE ";

void tokens_begin(struct tokens *tokens, const struct sql_input *input) {
    tokens->input = input;
    tokens->taken = 0;
    tokens->at = tokens->end = tokens->window;
    memset(tokens->window, 0, 4 * sizeof *tokens->window);
}

static NOINLINE void refill(struct tokens *tokens) {
    size_t kept = (size_t)(tokens->end - tokens->at);
    size_t count = min_u64(tokens->input->length - tokens->taken, TOKENS_WINDOW_UNITS - kept);
    uint16_t *fresh = tokens->window + kept;
    memmove(tokens->window, tokens->at, kept * sizeof *fresh);
    tokens->input->read(tokens->input, tokens->taken, count, fresh);
    memset(fresh + count, 0, 4 * sizeof *fresh);
    tokens->taken += count;
    tokens->at = tokens->window;
    tokens->end = fresh + count;
}

/* After this, LOOKAHEAD units can be read, or all that are left and then some zeros. */
static ALWAYS_INLINE bool has_more(struct tokens *tokens) {
    if (UNLIKELY(tokens->end - tokens->at < LOOKAHEAD && tokens->taken < tokens->input->length))
        refill(tokens);
    return tokens->at < tokens->end;
}

static bool is_digit(uint16_t unit) {
    return unit >= '0' && unit <= '9';
}

static bool is_letter(uint16_t unit) {
    return ((unit | 0x20) >= 'a' && (unit | 0x20) <= 'z') || unit == '_' || unit > 0xa0;
}

/* A letter, a digit or `$`. */
static ALWAYS_INLINE bool is_in_word(uint16_t unit) {
    static const uint64_t ASCII[] = {0x03ff001000000000, 0x07fffffe87fffffe};
    return LIKELY(unit < 0x80) ? ASCII[unit / 64] >> unit % 64 & 1 : unit > 0xa0;
}

static bool is_space(uint16_t unit) {
    return unit <= ' ' || (unit >= 0x7f && unit <= 0xa0);
}

bool token_is_among(const struct token *token, const char *words) {
    for (const char *word = words; token->kind == TOKEN_WORD && *word; word++) {
        size_t same = 0;
        while (same < token->length && word[same] != ' ' &&
               (token->units[same] & ~0x20) == word[same])
            same++;
        if (same == token->length && word[same] == ' ')
            return true;
        for (word += same; *word != ' ';)
            word++;
    }
    return false;
}

/* False when it leaves a quote open, which matters if it may not be a comment after all. */
static bool skip_line(struct tokens *tokens) {
    bool is_even = true;
    for (; has_more(tokens) && *tokens->at != '\n'; tokens->at++)
        is_even ^= *tokens->at == '\'';
    return is_even;
}

/* Where comments do not nest, this skips too much, which does no harm. */
static void skip_block(struct tokens *tokens) {
    size_t depth = 0;
    do {
        const uint16_t *at = tokens->at;
        bool opens = at[0] == '/' && at[1] == '*';
        bool closes = at[0] == '*' && at[1] == '/';
        depth = depth + opens - closes;
        tokens->at += opens || closes ? 2 : 1;
    } while (depth > 0 && has_more(tokens));
}

/* False when the rest cannot be read. */
static bool skip_blanks(struct tokens *tokens, bool *found) {
    bool is_mysql = tokens->input->dialects & DIALECT_MYSQL_COMMENTS;
    for (; has_more(tokens); *found = true) {
        const uint16_t *at = tokens->at;
        if (LIKELY(at[0] > '/' && at[0] < 0x7f))
            break;
        bool dashes = at[0] == '-' && at[1] == '-';
        if (is_space(at[0])) {
            tokens->at++;
        } else if (at[0] == '/' && at[1] == '*') {
            skip_block(tokens);
        } else if (dashes && (!is_mysql || is_space(at[2]))) {
            skip_line(tokens);
        } else if (dashes || (at[0] == '/' && at[1] == '/') ||
                   (at[0] == '#' && (is_mysql || is_space(at[1])))) {
            if (!skip_line(tokens))
                return false;
        } else {
            break;
        }
    }
    return true;
}

/* A backslash before a quote ends the string in the standard's SQL, and does not in MySQL's. A word
 * right after the end shows that something before was misread. */
static enum token_kind skip_string(struct tokens *tokens, bool has_escapes) {
    uint16_t quote = *tokens->at++;
    while (has_more(tokens)) {
        const uint16_t *at = tokens->at;
        bool is_pair =
            at[0] == '\\' ? at[1] == '\\' || at[1] == quote : at[0] == quote && at[1] == quote;
        if (at[0] == '\\' && at[1] == quote && !has_escapes)
            return TOKEN_UNSURE;
        tokens->at += is_pair ? 2 : 1;
        if (!is_pair && at[0] == quote)
            return is_in_word(at[1]) ? TOKEN_UNSURE : TOKEN_VALUE;
    }
    return TOKEN_VALUE;
}

static enum token_kind skip_through(struct tokens *tokens, const uint16_t *end, size_t length) {
    for (; has_more(tokens); tokens->at++) {
        if (*tokens->at == *end && (size_t)(tokens->end - tokens->at) >= length &&
            memcmp(tokens->at, end, length * sizeof *end) == 0) {
            tokens->at += length;
            break;
        }
    }
    return TOKEN_VALUE;
}

/* Oracle's q'[...]'. */
static enum token_kind skip_alternative(struct tokens *tokens) {
    uint16_t open = tokens->at[1];
    uint16_t close = open == '('                                 ? ')'
                     : open == '[' || open == '{' || open == '<' ? open + 2
                                                                 : open;
    tokens->at += tokens->end - tokens->at > 1 ? 2 : 1;
    return skip_through(tokens, (const uint16_t[]){close, '\''}, 2);
}

/* With whatever touches it, as in 0xFF, 1e-5 and 10L. */
static enum token_kind skip_number(struct tokens *tokens) {
    uint16_t last = *tokens->at++;
    while (has_more(tokens)) {
        const uint16_t *at = tokens->at;
        bool is_sign = (at[0] == '-' || at[0] == '+') && (last | 0x20) == 'e' && is_digit(at[1]);
        if (!is_in_word(at[0]) && at[0] != '.' && !is_sign)
            return at[0] == '\'' ? TOKEN_UNSURE : TOKEN_VALUE;
        last = *tokens->at++;
    }
    return TOKEN_VALUE;
}

static enum token_kind take_word(struct tokens *tokens, struct token *token) {
    size_t length = 1;
    while (is_in_word(token->units[length]) && length < TOKEN_MAX_UNITS)
        length++;
    tokens->at += token->length = length;
    if (token->length == TOKEN_MAX_UNITS) {
        token->units = memcpy(tokens->word, token->units, sizeof tokens->word);
        while (has_more(tokens) && is_in_word(*tokens->at))
            tokens->at++;
    }
    token->kind = TOKEN_WORD;
    if (*tokens->at != '\'' || token_is_among(token, BEFORE_STRINGS))
        return TOKEN_WORD;
    if (token_is_among(token, "Q NQ "))
        return skip_alternative(tokens);
    if (token_is_among(token, PREFIXES) || token->units[0] == '_')
        return skip_string(tokens, token_is_among(token, "E "));
    return TOKEN_UNSURE; /* As in [it's]. */
}

static enum token_kind take_dollar(struct tokens *tokens, struct token *token) {
    const uint16_t *at = tokens->at;
    size_t length = 1;
    if (is_digit(at[1]))
        return skip_number(tokens);
    while (length < TOKEN_MAX_UNITS && at[length] != '$' && is_in_word(at[length]))
        length++;
    if (length == TOKEN_MAX_UNITS)
        return TOKEN_UNSURE;
    if (at[length++] != '$')
        return take_word(tokens, token);
    memcpy(tokens->word, at, length * sizeof *at);
    tokens->at += length;
    return skip_through(tokens, tokens->word, length);
}

/* What does not look like a name is taken for a string. */
static enum token_kind take_quoted(struct tokens *tokens, struct token *token) {
    const uint16_t *at = tokens->at;
    size_t length = 1;
    while (length < TOKEN_MAX_UNITS - 1 &&
           (is_in_word(at[length]) || at[length] == ' ' || at[length] == '-'))
        length++;
    if (at[length] != at[0] || at[length + 1] == at[0])
        return skip_string(tokens, false);
    token->length = length + 1;
    tokens->at += token->length;
    return at[0] == '"' ? TOKEN_QUOTED : TOKEN_WORD;
}

static enum token_kind take(struct tokens *tokens, struct token *token) {
    const uint16_t *at = tokens->at;
    if (is_letter(at[0]))
        return take_word(tokens, token);
    if (is_digit(at[0]) || ((at[0] == '.' || at[0] == '?') && is_digit(at[1])))
        return skip_number(tokens);
    if (at[0] == '\'')
        return skip_string(tokens, false);
    if (at[0] == '$')
        return take_dollar(tokens, token);
    if (at[0] == '"' || at[0] == '`')
        return take_quoted(tokens, token);
    token->length = 1;
    tokens->at++;
    return at[0] == '?' ? TOKEN_VALUE : TOKEN_SYMBOL;
}

static NOINLINE void take_any(struct tokens *tokens, struct token *token) {
    token->follows_space = false;
    bool is_readable = skip_blanks(tokens, &token->follows_space);
    token->units = tokens->at;
    token->length = 0;
    token->kind = !is_readable               ? TOKEN_UNSURE
                  : tokens->at < tokens->end ? take(tokens, token)
                                             : TOKEN_END;
    token->next = *tokens->at;
}

/* Most tokens are a plain word or a comma, after one space or none. */
void tokens_take(struct tokens *tokens, struct token *token) {
    has_more(tokens);
    bool follows_space = *tokens->at == ' ';
    const uint16_t *at = tokens->at + follows_space;
    size_t length = *at == ',' || *at == '=' || *at == '(' || *at == ')';
    bool is_word = is_letter(*at);
    while (is_word && length < TOKEN_MAX_UNITS && is_in_word(at[length]))
        length++;
    if (length == 0 || length == TOKEN_MAX_UNITS || at[length] == '\'') {
        take_any(tokens, token);
        return;
    }
    *token =
        (struct token){is_word ? TOKEN_WORD : TOKEN_SYMBOL, follows_space, at[length], at, length};
    tokens->at = at + length;
}

void tokens_take_escape(struct tokens *tokens, struct token *token) {
    static const uint16_t BACKSLASH[] = {'\'', '\\', '\''};
    has_more(tokens);
    bool follows_space = *tokens->at == ' ';
    const uint16_t *at = tokens->at + follows_space;
    if (memcmp(at, BACKSLASH, sizeof BACKSLASH) != 0 || at[3] == '\'' || is_in_word(at[3])) {
        tokens_take(tokens, token);
        return;
    }
    *token = (struct token){TOKEN_VALUE, follows_space, at[3], at};
    tokens->at = at + COUNT_OF(BACKSLASH);
}
