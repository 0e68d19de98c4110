/* The types that a chunk's metadata declares. They belong to that chunk: the next one may come
 * from another recorder, with other ids and other fields under the same names. */
#ifndef IJEN_JFR_READ_TYPES_H
#define IJEN_JFR_READ_TYPES_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"

enum { JFR_MAX_NESTING = 32, JFR_MAX_FIELDS = 1024 };

enum jfr_kind {
    JFR_STRUCT,
    JFR_BOOLEAN,
    JFR_BYTE,
    JFR_CHAR,
    JFR_SHORT,
    JFR_INT,
    JFR_LONG,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_STRING,
};

/* What a number means, once jfr_integer or jfr_number has read it. */
enum jfr_unit {
    JFR_PLAIN,
    JFR_TIMESPAN,  /* Nanoseconds. */
    JFR_TIMESTAMP, /* Nanoseconds since 1970. */
    JFR_BYTES,
    JFR_RATIO, /* 1.0 is 100%. */
    JFR_ADDRESS,
};

/* The annotations ijen.Key, ijen.Weight and so on. */
enum jfr_role {
    JFR_ROLE_NONE,
    JFR_ROLE_KEY,
    JFR_ROLE_WEIGHT,
    JFR_ROLE_GAUGE,
    JFR_ROLE_COUNT,
    JFR_ROLE_AMOUNT
};

struct jfr_field {
    const char *name;
    const char *label; /* NULL when there is none. */
    struct jfr_type *type;
    enum jfr_unit unit;
    enum jfr_role role;
    double scale;    /* From the stored number to the unit; 0 for the chunk's ticks. */
    bool per_second; /* With JFR_PLAIN, hertz; with JFR_BYTES, a data rate. */
    bool is_unsigned;
    bool is_pooled; /* Stored as a key into the type's constants. */
    bool is_array;
};

struct jfr_constant {
    uint64_t key;
    const uint8_t *at;
};

struct jfr_type {
    uint64_t id;
    uint32_t index;        /* In jfr_types.items. */
    const char *name;      /* As today's JDK spells it: "jdk.CPULoad". Match on this one. */
    const char *file_name; /* As the file spells it: "com.oracle.jdk.CPULoad". */
    const char *label;     /* NULL when there is none. */
    const char *profile;   /* The annotation ijen.Profile, or NULL. */
    enum jfr_kind kind;
    bool is_event;
    struct jfr_field *fields;
    uint32_t field_count;
    uint32_t varints; /* When a value is nothing but varints, how many; else 0. */

    /* What the chunk holds of this type. */
    uint64_t event_count;
    size_t first_event, last_event;       /* Offsets in the chunk. */
    ARRAY(struct jfr_constant) constants; /* After jfr_chunk_index_constants. */
    struct map constant_by_key;           /* The index in `constants`, plus 1. */
};

struct jfr_types {
    struct jfr_type *items;
    size_t count;
    struct map by_id; /* The index in `items`, plus 1. */
    struct arena arena;
    uint64_t digest; /* Of the metadata; 0 unless it was parsed whole. */
};

/* Reads a metadata event from just after its type id. On success no type contains itself, none
 * nests deeper than JFR_MAX_NESTING, and every field takes at least one byte. Either way the
 * caller frees `types`, which starts as {0} or as another chunk's: most chunks of a recording have
 * the same metadata, which is then not parsed again. */
MUST_CHECK bool jfr_types_parse(struct cursor in, struct jfr_types *types, struct error *err);
void jfr_types_free(struct jfr_types *types);

/* These return NULL when there is none. */
static inline struct jfr_type *jfr_type_by_id(const struct jfr_types *types, uint64_t id) {
    uint32_t found = map_get(&types->by_id, id);
    return found ? &types->items[found - 1] : NULL;
}
struct jfr_type *jfr_type_named(const struct jfr_types *types, const char *name);
const struct jfr_field *jfr_field_named(const struct jfr_type *type, const char *name);

/* Whether a user's word names the type: in full, in either spelling, or by its last part. `*`
 * stands for any run of characters. */
bool jfr_type_matches(const struct jfr_type *type, const char *pattern);

#endif
