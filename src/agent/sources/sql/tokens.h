/* Splits SQL of any dialect and any length into tokens, in a fixed amount of memory.
 *
 * Its first duty is that nothing from within a literal or a comment comes out as a word. Where
 * dialects disagree on where one ends, it stops. */
#ifndef IJEN_AGENT_SOURCES_SQL_TOKENS_H
#define IJEN_AGENT_SOURCES_SQL_TOKENS_H

#include "base/base.h"

/* Whether a driver is in use whose SQL differs from the standard in that way. */
enum sql_dialect { DIALECT_DOUBLE_QUOTED_STRINGS = 1, DIALECT_MYSQL_COMMENTS = 2 };

struct sql_input {
    /* Copies `count` UTF-16 units, from the one at `from`. */
    void (*read)(const struct sql_input *input, size_t from, size_t count, uint16_t *to);
    const void *context;
    size_t length;
    unsigned dialects;
};

enum token_kind {
    TOKEN_END,
    TOKEN_UNSURE, /* The rest cannot be read safely. */
    TOKEN_VALUE,  /* A literal or a parameter. */
    TOKEN_WORD,
    TOKEN_QUOTED, /* In double quotes: a name, or in some dialects a string. */
    TOKEN_SYMBOL,
};

enum { TOKEN_MAX_UNITS = 130, TOKENS_WINDOW_UNITS = 1024 };

struct token {
    enum token_kind kind;
    bool follows_space;
    uint16_t next;         /* The unit after it, or 0. */
    const uint16_t *units; /* Until the next token is taken. A longer word is cut. */
    size_t length;
};

struct tokens {
    const struct sql_input *input;
    size_t taken; /* From the input. */
    const uint16_t *at, *end;
    uint16_t word[TOKEN_MAX_UNITS];
    uint16_t window[TOKENS_WINDOW_UNITS + 4];
};

void tokens_begin(struct tokens *tokens, const struct sql_input *input);

/* Not after TOKEN_END or TOKEN_UNSURE. */
void tokens_take(struct tokens *tokens, struct token *token);

/* The same, after ESCAPE. That takes one character, so '\' is a whole string in any dialect. */
void tokens_take_escape(struct tokens *tokens, struct token *token);

/* Whether it is one of the words, in any case. They are in capitals, each followed by a space. */
bool token_is_among(const struct token *token, const char *words);

#endif
