/* Which JVM wrote each chunk, and for how long each was recorded. Start from {0}. */
#ifndef IJEN_VIEWS_JVM_ORIGINS_H
#define IJEN_VIEWS_JVM_ORIGINS_H

#include "jfr/read/chunk.h"

struct origin {
    uint32_t jvm; /* From 1, in the order of the input. */
    /* The start of the chunk that an earlier one also held, as when a recording is dumped twice. */
    size_t repeated_bytes;
};

struct origins {
    ARRAY(struct known_jvm) jvms;
    ARRAY(struct period) periods;
    struct map size_by_chunk;
    uint32_t last_jvm;
    int64_t last_end_ns;
};

/* Takes every chunk, in order. Its time counts as recorded if `is_recording`. */
struct origin origins_add(struct origins *origins, const struct jfr_chunk *chunk,
                          bool is_recording);

/* How much of [from_ns, to_ns) was recorded; 0 when a chunk does not know its length. */
int64_t origins_elapsed_ns(struct origins *origins, uint32_t jvm, int64_t from_ns, int64_t to_ns);

void origins_free(struct origins *origins);

#endif
