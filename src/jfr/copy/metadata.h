/* Copies chunks' metadata into one file, under type ids that the JDK's reader gets right.
 *
 * That reader was made for the chunks of one recorder (jdk.jfr.internal.consumer.ChunkParser). It
 * takes a constant from the chunk before if that has one of the same type id and key; it builds a
 * constant with the fields that its type id had when first seen; it keeps the types of the chunk
 * before if the metadata's own id is the same; and `jfr summary` names an event id only once.
 *
 * So an event type has one id in the whole file, and any other type has an id that depends on its
 * chunk's metadata and on whether the chunk is an odd or an even one. Where it can be, an id is the
 * original. Start from {0}. */
#ifndef IJEN_JFR_COPY_METADATA_H
#define IJEN_JFR_COPY_METADATA_H

#include "base/buffer.h"
#include "jfr/read/chunk.h"

struct jfr_numbering {
    struct map id_by_meaning;
    struct map is_taken;
    uint32_t next_free;
};

/* These fill their parts of `ids`, which is by type index. `position` counts the chunks that come
 * before this one in the file. */
void jfr_numbering_of_events(struct jfr_numbering *numbering, const struct jfr_chunk *chunk,
                             uint64_t *ids);
void jfr_numbering_of_others(struct jfr_numbering *numbering, const struct jfr_chunk *chunk,
                             uint64_t position, uint64_t *ids);

void jfr_numbering_free(struct jfr_numbering *numbering);

/* Appends the chunk's metadata event. A type whose name Java would not accept, as in format 0.9,
 * gets one that it does. */
MUST_CHECK bool jfr_metadata_copy(const struct jfr_chunk *chunk, const uint64_t *ids, int64_t ticks,
                                  struct buffer *out, struct error *err);

#endif
