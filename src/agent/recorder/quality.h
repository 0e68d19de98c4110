/* What a recording says about itself: the rows of `ijen view quality`. Any thread may add to it,
 * but no signal handler. A metric's name must be a string literal. Start from QUALITY_INITIAL. */
#ifndef IJEN_AGENT_RECORDER_QUALITY_H
#define IJEN_AGENT_RECORDER_QUALITY_H

#include "jfr/write/writer.h"

#include <pthread.h>

enum { QUALITY_MAX_METRICS = 192, QUALITY_TYPE_COUNT = 3 };

struct quality {
    pthread_mutex_t lock;
    size_t count;
    struct quality_metric {
        const char *name;
        const struct event_type *type;
        int64_t value;
        int64_t written;
        char *text;
        bool in_chunk;
    } metrics[QUALITY_MAX_METRICS];
};

#define QUALITY_INITIAL ((struct quality){.lock = PTHREAD_MUTEX_INITIALIZER})

extern const struct event_type *const QUALITY_TYPES[QUALITY_TYPE_COUNT];

/* A sum: by an amount, or to a running total that is kept elsewhere. */
void quality_add(struct quality *quality, const char *name, int64_t amount);
void quality_set_total(struct quality *quality, const char *name, int64_t total);

/* A level, of which readers take the highest. */
void quality_level(struct quality *quality, const char *name, int64_t level);

/* The same text is kept once. Notes named "warning" are shown in every report. */
PRINTF_LIKE(3, 4)
void quality_note(struct quality *quality, const char *name, const char *format, ...);

/* Writes what has changed. Each chunk stands alone, so a new one gets every metric again. */
void quality_write(struct quality *quality, struct jfr_writer *writer, int64_t ticks);
void quality_begin_chunk(struct quality *quality);

void quality_free(struct quality *quality);

#endif
