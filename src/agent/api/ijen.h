/* ijen's C API, for native code in a JVM's process. Link with -lijen. docs/api.md is its manual.
 *
 * Any thread may call these at any time, but not from a signal handler. Text is UTF-8. Later
 * releases keep every name, meaning and layout in this file. */
#ifndef IJEN_H
#define IJEN_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Why a call gave false. A pointer to one may always be NULL. */
struct ijen_error {
    char message[1024];
};

/* Begins a recording, with the options of -agentpath, such as "event=cpu,file=run.jfr". NULL or ""
 * is the default set. The process must have a running JVM. */
bool ijen_start(const char *options, struct ijen_error *error);

/* Writes what there is so far. The recording goes on. */
bool ijen_dump(const char *file, struct ijen_error *error);

/* Ends the recording and finishes the file that its start named. `file` is one more, or NULL. */
bool ijen_stop(const char *file, struct ijen_error *error);

/* Whoever started it. While this is false, spans, labels and events return at once. */
bool ijen_is_recording(void);

struct ijen_span {
    uint64_t opaque[4];
};

/* Begins a request, or a step of the one that this thread is in. `name` must stay valid until the
 * span ends, which it must do once. */
struct ijen_span ijen_span_begin(const char *name);
void ijen_span_end(struct ijen_span span, bool failed);

/* Sets a label on this thread's request, or with a NULL value removes it. */
void ijen_label(const char *key, const char *value);

struct ijen_event_type;

/* Declares a type for as long as the process lasts. `fields` is such as "items:long,total:double,
 * customer:text". NULL on failure. */
const struct ijen_event_type *ijen_event_type(const char *name, const char *fields,
                                              struct ijen_error *error);

union ijen_value {
    int64_t as_long;
    double as_double;
    const char *as_text; /* Or NULL. It is copied. */
};

/* Records an event, with one value for each field. A NULL type does nothing. */
void ijen_emit(const struct ijen_event_type *type, const union ijen_value *values);

#ifdef __cplusplus
}
#endif

#endif
