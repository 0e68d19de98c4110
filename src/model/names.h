/* Interned strings: equal text gets the same small number. Start from {0}. One thread at a time.
 *
 * Numbers count up from 1 in the order of first sight, so they index arrays. 0 means no name. */
#ifndef IJEN_MODEL_NAMES_H
#define IJEN_MODEL_NAMES_H

#include "base/arena.h"
#include "base/map.h"

struct names {
    ARRAY(struct bytes) texts;
    struct map by_hash;
    struct arena arena;
};

/* The text may hold any bytes, so a packed key of several parts works too. */
uint32_t names_intern(struct names *names, struct bytes text);

/* 0 when it was never interned. */
uint32_t names_find(const struct names *names, struct bytes text);

/* Terminated, and valid until names_free. NULL for 0. */
static inline const char *names_text(const struct names *names, uint32_t name) {
    return name ? (const char *)names->texts.items[name - 1].data : NULL;
}

/* The greatest number given so far. */
static inline uint32_t names_count(const struct names *names) {
    return (uint32_t)names->texts.count;
}

void names_free(struct names *names);

#endif
