/* Moves events from another recorder's chunk into the one that a writer has open.
 *
 * The result is one chunk with one clock, which every reader takes whole. Threads, classes, methods
 * and stacks become the writer's own kind; every other type is declared as its recorder had it.
 * Only what an event refers to comes along. One thread at a time. Memory comes from base/arena.h.
 */
#ifndef IJEN_JFR_JOIN_JOIN_H
#define IJEN_JFR_JOIN_JOIN_H

#include "jfr/read/element.h"
#include "jfr/read/value.h"
#include "jfr/write/writer.h"

/* One moment on both clocks. */
struct jfr_clock {
    int64_t ticks;
    int64_t ns;
    double ns_per_tick;
};

struct jfr_join {
    /* The caller fills these and zeroes the rest. The chunk's constants must be indexed, and the
     * writer's chunk must not end before jfr_join_end. */
    const struct jfr_chunk *chunk;
    struct jfr_writer *writer;
    struct jfr_clock clock;
    /* Optional. May change the text of one of an event's own fields. */
    void (*edit)(void *context, struct jfr_value event, const struct jfr_field *field,
                 struct buffer *text);
    void *context;

    /* Private. */
    struct joined_type {
        uint32_t id;
        uint32_t *keys; /* In the writer's chunk, by jfr_value.constant. */
    } * types;
    const struct jfr_element *declarations; /* By type index, once they are needed. */
    struct buffer text;
    struct arena arena;
};

/* Declares the type, and those that it refers to, unless that was done before. Returns its id,
 * which is the same in every recording; or 0 when there are too many types. */
uint32_t jfr_join_declare(struct jfr_join *join, const struct jfr_type *type);

/* Appends the event to `out`, and its constants to the writer's. False when it is damaged or its
 * type cannot be declared. */
MUST_CHECK bool jfr_join_event(struct jfr_join *join, const struct jfr_event *event,
                               struct buffer *out);

void jfr_join_end(struct jfr_join *join);

#endif
