/* How an event type feeds a profile: which fields are its weight, its count and its keys.
 *
 * ijen's own types say so in annotations. For other recorders' types it is a row in feed.c. */
#ifndef IJEN_IMPORT_FEED_H
#define IJEN_IMPORT_FEED_H

#include "jfr/read/value.h"
#include "model/profile.h"

/* Timer samples carry no weight: each stands for an interval that the settings give. */
enum feed_timer {
    TIMER_NONE,
    TIMER_EXECUTION, /* CPU time, wall time or a counter, depending on the recorder. */
    TIMER_CPU,
    TIMER_WALL,
    TIMER_COUNT
};

struct feed_key {
    const char *field;
    const char *text; /* Used when there is no field, or it is null. */
    void (*compose)(struct jfr_value event, struct buffer *out); /* Or this, in place of both. */
};

struct feed {
    const char *type;
    const char *profile;
    int rank; /* Where a chunk measures a profile in two ways, only the lowest rank is used. */
    enum feed_timer timer;
    bool is_snapshot; /* Each chunk lists all that is alive again, so only the last counts. */
    bool counts_observations; /* Each of an event's count was seen, and none is inferred. */
    /* Names of fields, each optional. The count is 1 without one, and the weight is the count. */
    const char *weight;
    const char *count;
    const char *amount;
    const char *span; /* How long a batch of samples lasted. */
    const char *leaf; /* A method that belongs on top of the stack. */
    struct feed_key keys[SAMPLE_MAX_KEYS];
    /* Optional. Corrects the sample's numbers; false leaves the event out. */
    bool (*adjust)(struct jfr_value event, struct sample *sample);
};

/* The type's feed, and the profile as that type declares it. Text is borrowed from the type. A
 * type that feeds none gives false, with a feed and a profile that count its events. */
bool feed_of(const struct jfr_type *type, struct feed *feed, struct profile *profile);

/* Which profile an execution sample feeds is known only once the settings are. */
bool feed_may_serve(const struct feed *feed, const char *profile);

/* Whether some recorder that ijen knows writes a type of this name. */
bool feed_is_known(const char *type);

/* The fields that any event may have, under the names that recorders give them; each may be NULL.
 */
struct event_fields {
    const struct jfr_field *time, *duration, *thread, *stack, *state, *context;
};

struct event_fields event_fields_of(const struct jfr_type *type);

#endif
