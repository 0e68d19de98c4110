/* The C API. In a copy of the agent that is not the first, each call goes to the first. */
#include "agent/api/api.h"
#include "agent/api/custom.h"
#include "agent/session/entry.h"
#include "agent/session/library.h"
#include "os/clock.h"
#include "schema/options.h"

#pragma GCC visibility push(default)
#include "agent/api/ijen.h"
#pragma GCC visibility pop

#include <stdio.h>

enum { SPAN_TOKEN, SPAN_OPENER, SPAN_START_NS, SPAN_NAME };

_Static_assert(sizeof(union ijen_value) == sizeof(union event_value), "they are copied as one");

/* All are NULL in the first copy. */
static struct functions {
    __typeof__(ijen_start) *start;
    __typeof__(ijen_dump) *dump;
    __typeof__(ijen_stop) *stop;
    __typeof__(ijen_is_recording) *is_recording;
    __typeof__(ijen_span_begin) *span_begin;
    __typeof__(ijen_span_end) *span_end;
    __typeof__(ijen_label) *label;
    __typeof__(ijen_event_type) *event_type;
    __typeof__(ijen_emit) *emit;
} earlier;

static atomic_bool has_looked;

#define FIND(name) (__typeof__(name) *)library_find_in_earlier_copy(#name)

/* Not under a lock: the caller may be a library's constructor, and so hold the loader's. */
static NOINLINE void look(void) {
    earlier =
        (struct functions){FIND(ijen_start),        FIND(ijen_dump),       FIND(ijen_stop),
                           FIND(ijen_is_recording), FIND(ijen_span_begin), FIND(ijen_span_end),
                           FIND(ijen_label),        FIND(ijen_event_type), FIND(ijen_emit)};
    api_note_use();
    has_looked = true;
}

static bool is_first_copy(void) {
    if (!has_looked)
        look();
    return !earlier.start;
}

static void explain(const struct error *err, struct ijen_error *error) {
    if (error)
        snprintf(error->message, sizeof error->message, "%s", err->message);
}

static bool run(const char *action, const char *options, const char *file,
                struct ijen_error *error) {
    struct buffer text = {0};
    buffer_printf(&text, "%s%s%s%s", action, options && options[0] ? "," : "",
                  options ? options : "", file ? ",file=" : "");
    if (file)
        options_escape(&text, file);
    struct error err;
    bool is_done = entry_run(buffer_text(&text), &err);
    buffer_free(&text);
    if (!is_done)
        explain(&err, error);
    return is_done;
}

bool ijen_start(const char *options, struct ijen_error *error) {
    return is_first_copy() ? run("start", options, NULL, error) : earlier.start(options, error);
}

bool ijen_dump(const char *file, struct ijen_error *error) {
    return is_first_copy() ? run("dump", NULL, file, error) : earlier.dump(file, error);
}

bool ijen_stop(const char *file, struct ijen_error *error) {
    return is_first_copy() ? run("stop", NULL, file, error) : earlier.stop(file, error);
}

bool ijen_is_recording(void) {
    return is_first_copy() ? api_is_open() : earlier.is_recording();
}

struct ijen_span ijen_span_begin(const char *name) {
    if (!is_first_copy())
        return earlier.span_begin(name);
    if (!api_is_ready())
        return (struct ijen_span){0};
    uint64_t token = api_span_begin(name);
    if (!(token & API_STEP))
        return (struct ijen_span){{[SPAN_TOKEN] = token, [SPAN_OPENER] = (uint64_t)api_thread()}};
    return (struct ijen_span){{[SPAN_TOKEN] = token,
                               [SPAN_START_NS] = (uint64_t)clock_now_ns(),
                               [SPAN_NAME] = (uintptr_t)name}};
}

void ijen_span_end(struct ijen_span span, bool failed) {
    uint64_t token = span.opaque[SPAN_TOKEN];
    if (!is_first_copy())
        earlier.span_end(span, failed);
    else if (token & API_STEP)
        api_step_end(token, (const char *)(uintptr_t)span.opaque[SPAN_NAME],
                     (int64_t)span.opaque[SPAN_START_NS], failed, false);
    else if (token)
        api_request_end(token, (int64_t)span.opaque[SPAN_OPENER], failed);
}

void ijen_label(const char *key, const char *value) {
    if (!is_first_copy())
        earlier.label(key, value);
    else if (api_is_ready())
        api_label(key, value);
}

const struct ijen_event_type *ijen_event_type(const char *name, const char *fields,
                                              struct ijen_error *error) {
    if (!is_first_copy())
        return earlier.event_type(name, fields, error);
    struct error err;
    const struct ijen_event_type *type = custom_define(name, fields, &err);
    if (!type)
        explain(&err, error);
    return type;
}

void ijen_emit(const struct ijen_event_type *type, const union ijen_value *values) {
    if (!is_first_copy()) {
        earlier.emit(type, values);
    } else if (type && api_is_ready()) {
        union event_value copies[CUSTOM_MAX_FIELDS] = {0};
        if (values)
            memcpy(copies, values, custom_field_count(type) * sizeof *values);
        custom_emit(type, copies, false);
    }
}
