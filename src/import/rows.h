/* One chunk's events of a profile, merged where they differ only in time. Needs no model, so it
 * runs beside other chunks. A part of import/samples.h. */
#ifndef IJEN_IMPORT_ROWS_H
#define IJEN_IMPORT_ROWS_H

#include "import/feed.h"

/* A feed with its fields found in one chunk's type. */
struct bound_feed {
    struct feed feed;
    struct profile profile;
    bool feeds_profile;
    struct event_fields header;
    const struct jfr_field *weight, *count, *amount, *span, *leaf, *repeated;
    const struct jfr_field *keys[SAMPLE_MAX_KEYS];
};

struct row_key {
    int64_t context;
    uint32_t type;                /* Its index. */
    uint32_t stack, leaf, thread; /* Constants of the chunk. */
    uint32_t state;               /* In rows.names, as are the keys. */
    uint32_t keys[SAMPLE_MAX_KEYS];
    uint32_t zero; /* In place of padding, so that keys compare as bytes. */
};

struct row {
    struct row_key key;
    double weight, count, observations, amount;
    int64_t time_ns, duration_ns;
};

struct rows {
    /* The caller fills these and zeroes the rest. */
    struct jfr_chunk *chunk;
    int64_t from_ns, to_ns;
    bool is_timed;
    bool wants_stacks;

    ARRAY(struct row) list;
    struct names names;
    /* Private. */
    struct map by_hash;
    struct map name_by_constant;
    ARRAY(struct jfr_value) values;
    struct buffer text;
};

/* Fills the rest of `bound` from its feed. */
void rows_bind(struct bound_feed *bound, const struct jfr_type *type);

void rows_add(struct rows *rows, const struct bound_feed *bound, const struct jfr_event *event);

/* Empties the list, and keeps the names. */
void rows_clear(struct rows *rows);
void rows_free(struct rows *rows);

#endif
