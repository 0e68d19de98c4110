/* An event type, declared once. The recorder derives its JFR metadata and its encoding from this,
 * and readers find the roles again as annotations (docs/format.md). */
#ifndef IJEN_SCHEMA_EVENT_H
#define IJEN_SCHEMA_EVENT_H

#include "base/units.h"

enum event_field_type {
    EVENT_FIELD_LONG, /* int64_t */
    EVENT_FIELD_TEXT, /* const char *, which must stay valid until the event is written */
};

enum event_role {
    EVENT_ROLE_NONE,
    EVENT_ROLE_KEY,    /* Group by it. */
    EVENT_ROLE_WEIGHT, /* Sum it. */
    EVENT_ROLE_GAUGE,  /* A level: plot it, or take its maximum. */
};

struct event_field {
    const char *name;
    const char *label;
    enum event_field_type type;
    enum unit unit;
    enum event_role role;
    size_t offset; /* In the source's own struct. */
};

#define EVENT_FIELD(payload, member, ...)                                                            \
    {                                                                                                \
        .offset = offsetof(payload, member),                                                       \
        .type = _Generic(((payload *)0)->member, int64_t: EVENT_FIELD_LONG,                        \
                         const char *: EVENT_FIELD_TEXT),                                          \
        __VA_ARGS__ \
    }

struct event_type {
    const char *name;
    const char *label;
    const char *category;
    /* The profile that it feeds. Such an event is a sample: before its own fields it has
     * the header that docs/format.md describes. */
    const char *profile;
    struct {
        const struct event_field *items;
        size_t count;
    } fields;
};

#endif
