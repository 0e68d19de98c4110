/* The metadata of JFR format 0.9 (Oracle JDK 7 and 8), and its types under today's names. */
#ifndef IJEN_IMPORT_LEGACY_SCHEMA_H
#define IJEN_IMPORT_LEGACY_SCHEMA_H

#include "base/cursor.h"
#include "import/builder.h"

enum legacy_data {
    LEGACY_BOOLEAN,
    LEGACY_I1,
    LEGACY_U1,
    LEGACY_I2,
    LEGACY_U2,
    LEGACY_I4,
    LEGACY_U4,
    LEGACY_I8,
    LEGACY_U8,
    LEGACY_FLOAT,
    LEGACY_DOUBLE,
    LEGACY_UTF8,
    LEGACY_UTF16,
    LEGACY_ARRAY,
    LEGACY_STRUCT,
    LEGACY_STRUCT_ARRAY,
};

/* Contents with a fixed number. Those that are not units are pools. */
enum { LEGACY_THREAD = 7, LEGACY_STACK_TRACE = 9 };

struct legacy_field {
    const char *name;
    enum legacy_data data; /* Of an array of numbers or strings, its items'. */
    bool is_array;
    uint32_t content;
    const struct legacy_structure *inner; /* For LEGACY_STRUCT. */
};

struct legacy_structure {
    uint64_t id; /* In the converted chunk, when nested. */
    struct legacy_field *fields;
    uint32_t count;
};

/* An event type, or the type of a pool. */
struct legacy_type {
    uint32_t id;
    const char *name;
    const struct legacy_structure *structure;
    bool is_event;
    bool has_duration, has_thread, has_stack; /* Of an event. */
    enum legacy_data key;                     /* Of a pool. */
};

struct legacy_schema {
    ARRAY(struct legacy_type) types;
    ARRAY(const struct legacy_structure *) nested;
    struct map events, pools; /* From an id to the index in `types`, plus 1. */
    struct jfr_header clock;
    struct arena arena;
};

/* Reads the metadata event from just after its type. `schema` starts as {0}, and is freed either
 * way. No structure is empty where it is nested, but one may contain itself. */
MUST_CHECK bool legacy_schema_parse(struct cursor in, struct legacy_schema *schema);
void legacy_schema_free(struct legacy_schema *schema);

/* NULL when there is none. */
static inline const struct legacy_type *legacy_type_in(const struct legacy_schema *schema,
                                                       const struct map *ids, uint64_t id) {
    uint32_t found = map_get(ids, id);
    return found ? &schema->types.items[found - 1] : NULL;
}

/* Events keep their ids, which settings refer to. */
static inline uint64_t legacy_pool_id(uint32_t content) {
    return (uint64_t)BUILT_END + content;
}

/* Declares every type. Whole numbers become longs. An event starts with startTime, then has
 * duration, eventThread and stackTrace if its type says so. A thread ends with its key, which is
 * its id. */
void legacy_schema_declare(const struct legacy_schema *schema, struct builder *builder);

#endif
