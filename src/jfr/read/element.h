/* The tree of named elements with text attributes in which a metadata event is written. */
#ifndef IJEN_JFR_READ_ELEMENT_H
#define IJEN_JFR_READ_ELEMENT_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"

enum { JFR_MAX_METADATA_BYTES = 16 * 1024 * 1024 };

struct jfr_attribute {
    const char *name;
    const char *value;
};

struct jfr_element {
    const char *name;
    struct jfr_attribute *attributes;
    struct jfr_element *children;
    uint32_t attribute_count;
    uint32_t child_count;
};

/* Reads a metadata event from just after its type id. The tree lives in the arena. */
MUST_CHECK bool jfr_element_parse(struct cursor in, struct arena *arena, struct jfr_element *root,
                                  struct error *err);

/* "" when the element has no such attribute. */
const char *jfr_element_attribute(const struct jfr_element *element, const char *name);

#endif
