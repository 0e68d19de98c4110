/* Types that another recorder declared, and that the writer's metadata declares too (jfr/join).
 * Start from {0}. */
#ifndef IJEN_JFR_WRITE_GUESTS_H
#define IJEN_JFR_WRITE_GUESTS_H

#include "base/buffer.h"
#include "base/map.h"

struct jfr_guest_types {
    /* Each element, before its children: two uint32_t that count its attributes and its children,
     * then its name and each attribute's name and value, as terminated texts. */
    struct buffer elements;
    size_t size;  /* Of `elements`, the part that is whole. */
    size_t count; /* The types in that part. */
    struct map id_by_layout;
    struct map is_taken;
};

static inline void jfr_guest_element(struct jfr_guest_types *guests, const char *name,
                                     size_t attributes, size_t children) {
    uint32_t counts[] = {(uint32_t)attributes, (uint32_t)children};
    buffer_append(&guests->elements, counts, sizeof counts);
    buffer_append(&guests->elements, name, strlen(name) + 1);
}

static inline void jfr_guest_attribute(struct jfr_guest_types *guests, const char *name,
                                       const char *value) {
    buffer_append(&guests->elements, name, strlen(name) + 1);
    buffer_append(&guests->elements, value, strlen(value) + 1);
}

#endif
