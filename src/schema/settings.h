/* Settings by event, as --set and .jfc files give them: for ijen's sources and events, the JDK's,
 * and the application's own. Their text form is EVENT#SETTING=VALUE, with any number of settings.
 */
#ifndef IJEN_SCHEMA_SETTINGS_H
#define IJEN_SCHEMA_SETTINGS_H

#include "schema/jdk_events.h"
#include "schema/plan.h"

enum { SETTINGS_WORD_BYTES = 256 };

/* A later one overrides an earlier. The values mark the lines of plan->settings. */
enum setting_origin { FROM_PRESET = 'a', FROM_FILE, FROM_USER };

struct setting {
    enum setting_origin origin;
    const char *event;
    const char *name;
    const char *value; /* Times for the JDK are in a form that it reads. */
};

/* What an event's name stands for. */
struct setting_subject {
    const char *name;      /* In full. */
    unsigned settings;     /* Those that it has, as bits of enum setting_kind. */
    enum source_id source; /* Whose it is, or SOURCE_ID_COUNT for one that the JDK records. */
    uint32_t events;       /* Of that source's, as bits. */
};

/* False for a name that can only be a mistake. Any unknown one may be the application's. */
MUST_CHECK bool settings_subject(const char *name, struct setting_subject *subject,
                                 struct error *err);

/* Checks the text and keeps it. A file may serve other JDKs and tools too, so events and settings
 * that ijen does not know pass there. */
MUST_CHECK bool settings_add(struct plan *plan, const char *text, enum setting_origin origin,
                             struct error *err);

/* For plan_finish, once the sources are chosen: applies what concerns ijen's own. An interval for
 * `cpu` is left in `cpu_interval`, unless that already holds one. */
MUST_CHECK bool settings_apply(struct plan *plan, char cpu_interval[SETTINGS_WORD_BYTES],
                               struct error *err);

/* Visits all that a finished plan asks of the JDK's recorder, the weakest first. */
void settings_for_jdk(const struct plan *plan,
                      void (*visit)(void *context, const struct setting *setting), void *context);

#endif
