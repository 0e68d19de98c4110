/* Why a call failed, in words for the user: the cause, with the offending values, then the cure.
 *
 * A call that can fail returns bool and fills a caller's struct error. The setters return false,
 * so that `return error_set(...)` reports and fails in one statement. */
#ifndef IJEN_BASE_ERROR_H
#define IJEN_BASE_ERROR_H

#include "base/base.h"

enum error_kind {
    ERR_NONE,
    ERR_USAGE,       /* The request itself is wrong: exit status 2. */
    ERR_SYSTEM,      /* The operating system or the JVM refused. */
    ERR_STATE,       /* Not now: a recording is already running, or none is. */
    ERR_FORMAT,      /* The input is damaged or of another kind. */
    ERR_TRUNCATED,   /* The input ends early. */
    ERR_UNSUPPORTED, /* Well-formed, but beyond what ijen can do here. */
    ERR_LIMIT,       /* Past a stated limit of size, nesting or memory. */
};

struct error {
    enum error_kind kind;
    char message[1024];
};

PRINTF_LIKE(3, 4) bool error_set(struct error *err, enum error_kind kind, const char *format, ...);

/* As error_set, followed by the byte offset in the input at which the fault lies. */
PRINTF_LIKE(4, 5)
bool error_at(struct error *err, enum error_kind kind, uint64_t offset, const char *format, ...);

/* ERR_SYSTEM, followed by the text for the current errno. */
PRINTF_LIKE(2, 3) bool error_errno(struct error *err, const char *format, ...);

/* Puts context, such as a file name, and ": " before the message already there. */
PRINTF_LIKE(2, 3) bool error_prefix(struct error *err, const char *format, ...);

/* Adds text, usually "; " and the cure, after the message already there. */
PRINTF_LIKE(2, 3) bool error_append(struct error *err, const char *format, ...);

#endif
