/* The JDK's own event types, with their settings, and what ijen's presets ask of them. */
#ifndef IJEN_SCHEMA_JDK_EVENTS_H
#define IJEN_SCHEMA_JDK_EVENTS_H

#include "schema/catalog.h"

/* As bits, in the order of SETTING_NAMES. */
enum setting_kind {
    SETTING_ENABLED = 1 << 0,
    SETTING_STACK = 1 << 1,
    SETTING_THRESHOLD = 1 << 2,
    SETTING_PERIOD = 1 << 3,
    SETTING_INTERVAL = 1 << 4,
    SETTING_THROTTLE = 1 << 5,
    SETTING_CUTOFF = 1 << 6,
    SETTING_FILTER = 1 << 7,
    SETTING_LEVEL = 1 << 8,
};

enum { SETTING_KIND_COUNT = 9 };

extern const char *const SETTING_NAMES[SETTING_KIND_COUNT];

struct jdk_event {
    const char *name;
    uint8_t first_jdk, last_jdk; /* Of 8, 11, 17, 21 and 25. */
    uint16_t settings;           /* Besides SETTING_ENABLED. */
};

extern const struct jdk_event JDK_EVENTS[];
extern const size_t JDK_EVENT_COUNT;

/* The name may lack its "jdk.". NULL when there is none. */
const struct jdk_event *jdk_event_find(const char *name);

/* The source that measures the same as this event, or SOURCE_ID_COUNT. */
enum source_id jdk_event_replacement(const char *name);

/* Settings are written "#name=value#name=value", and `enabled` goes without saying. */
struct jdk_preset {
    const char *event;
    const char *usual;    /* NULL is off. */
    const char *detailed; /* In the `profile` preset. NULL is the same as usual. */
};

extern const struct jdk_preset JDK_PRESETS[];
extern const size_t JDK_PRESET_COUNT;

#endif
