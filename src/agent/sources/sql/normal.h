/* A statement without its values, as docs/jdbc.md describes it. */
#ifndef IJEN_AGENT_SOURCES_SQL_NORMAL_H
#define IJEN_AGENT_SOURCES_SQL_NORMAL_H

#include "agent/sources/sql/tokens.h"

enum { NORMAL_MAX_BYTES = 4096 };

struct normal_form {
    uint32_t longest_list;
    size_t size;
    char text[NORMAL_MAX_BYTES]; /* Valid UTF-8, and a C string. A long one lacks its middle. */
};

/* Any thread. It allocates nothing, and takes time in proportion to the input's length. */
void normal_form_of(const struct sql_input *input, struct normal_form *out);

/* Puts `?` for each run of digits in its names. */
void normal_fold_digits(struct normal_form *form);

#endif
