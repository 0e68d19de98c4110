#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(3, 0)
static void write_from(struct error *err, size_t at, const char *format, va_list args) {
    vsnprintf(err->message + at, sizeof err->message - at, format, args);
}

bool error_set(struct error *err, enum error_kind kind, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_from(err, 0, format, args);
    va_end(args);
    err->kind = kind;
    return false;
}

bool error_at(struct error *err, enum error_kind kind, uint64_t offset, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_from(err, 0, format, args);
    va_end(args);
    err->kind = kind;
    return error_append(err, " (at byte %" PRIu64 ")", offset);
}

bool error_errno(struct error *err, const char *format, ...) {
    int cause = errno;
    va_list args;
    va_start(args, format);
    write_from(err, 0, format, args);
    va_end(args);
    err->kind = ERR_SYSTEM;
    error_append(err, ": %s", strerror(cause));
    errno = cause;
    return false;
}

bool error_prefix(struct error *err, const char *format, ...) {
    struct error inner = *err;
    va_list args;
    va_start(args, format);
    write_from(err, 0, format, args);
    va_end(args);
    return error_append(err, ": %s", inner.message);
}

bool error_append(struct error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_from(err, strlen(err->message), format, args);
    va_end(args);
    return false;
}
