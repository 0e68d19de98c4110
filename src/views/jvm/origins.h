/* Which JVM wrote each chunk, and for how long each was recorded. Start from {0}. */
#ifndef IJEN_VIEWS_JVM_ORIGINS_H
#define IJEN_VIEWS_JVM_ORIGINS_H

#include "jfr/read/chunk.h"

struct origins {
    ARRAY(struct known_jvm) jvms;
    ARRAY(struct period) periods;
    struct map copies_by_chunk;
    size_t sorted_periods;
    uint32_t last_jvm;
    int64_t last_end_ns;
};

/* Takes every chunk, in order. Its time counts as recorded if `is_recording`. Returns its JVM,
 * from 1 in the order of the input. A repeated chunk is another JVM's, or its ids would clash. */
uint32_t origins_add(struct origins *origins, const struct jfr_chunk *chunk, bool is_recording);

/* How much of [from_ns, to_ns) was recorded; 0 when a chunk does not know its length. */
int64_t origins_elapsed_ns(struct origins *origins, uint32_t jvm, int64_t from_ns, int64_t to_ns);

void origins_free(struct origins *origins);

#endif
