/* An event with all its fields, as JSON. */
#ifndef IJEN_EXPORT_EVENT_JSON_H
#define IJEN_EXPORT_EVENT_JSON_H

#include "jfr/read/value.h"

#include <jansson.h>

/* Whether `print` shows the value as the text that jfr_text gives, and not field by field. */
bool event_value_has_short_form(struct jfr_value value);

/* Bounds a walk over values that may refer to each other without end. Start from {0} for each
 * event. */
struct event_walk {
    const uint8_t *path[1024]; /* The constants being shown, outermost first. */
    size_t depth;
    size_t values;
};

/* Call before a value's members, and event_walk_leave after them. Fails on a cycle, with the
 * offset, and on nesting or size past the limits. */
MUST_CHECK bool event_walk_enter(struct event_walk *walk, struct jfr_value value,
                                 struct error *err);

static inline void event_walk_leave(struct event_walk *walk) {
    walk->depth--;
}

/* An object of the event's fields, with times in nanoseconds. At most `frames` of each stack trace
 * are kept. NULL on failure. */
json_t *event_json(struct jfr_value event, size_t frames, struct error *err);

#endif
