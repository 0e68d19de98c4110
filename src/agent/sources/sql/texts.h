/* The statements of one recording, by number. Only inside the gate, or on the recorder's thread. */
#ifndef IJEN_AGENT_SOURCES_SQL_TEXTS_H
#define IJEN_AGENT_SOURCES_SQL_TEXTS_H

#include "agent/sources/sql/normal.h"
#include "base/error.h"

/* These have the same numbers in every recording, and in java/ijen/hooks/Statements.java. */
enum {
    TEXT_UNKNOWN = 1,
    TEXT_COMMIT,
    TEXT_ROLLBACK,
    TEXT_MIXED_BATCH,
    TEXT_OTHER,
    TEXT_FIRST_FREE
};

enum { TEXTS_MAX = 8192 };

/* For the session thread, while the gate is closed. */
MUST_CHECK bool texts_open(struct error *err);
void texts_close(void);
size_t texts_memory_bytes(void);

/* Never 0. When room runs short, the digits in a new text are folded, and then it is TEXT_OTHER. */
uint32_t texts_number(struct normal_form *form);

const char *texts_at(uint32_t number);

/* Whether any was folded or refused. */
bool texts_ran_short(void);

#endif
