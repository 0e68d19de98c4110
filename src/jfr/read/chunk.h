/* One JFR chunk of format 1 or 2, read in place. A chunk stands alone: it has its own types,
 * constants and clock. One thread at a time. */
#ifndef IJEN_JFR_READ_CHUNK_H
#define IJEN_JFR_READ_CHUNK_H

#include "jfr/read/header.h"
#include "jfr/read/types.h"

/* Two type ids are not events. */
enum { JFR_METADATA_ID, JFR_CHECKPOINT_ID };

struct jfr_chunk {
    /* The caller fills these and zeroes the rest. */
    struct jfr_header header;
    struct bytes bytes;   /* From the header on. Shorter than header.size when cut off. */
    uint64_t file_offset; /* For messages. */
    /* Optional. Called after every few megabytes read, to give mapped pages back. */
    void (*drop_pages)(struct bytes bytes);

    /* jfr_chunk_open fills these. Of a chunk that was cut off, it shortens `bytes` to the part
     * whose constants were written. */
    struct jfr_types types;    /* May be given as an earlier chunk's, to be used again. */
    struct bytes metadata;     /* The whole metadata event. */
    ARRAY(size_t) checkpoints; /* Their offsets, ascending. */
    const struct jfr_type *string_type;
    double ns_per_tick;
    size_t bytes_since_drop;
    bool is_indexed;
};

/* Checks the framing of every event, counts them by type and reads the metadata. Errors give the
 * offset in the file. Either way the caller closes the chunk. */
MUST_CHECK bool jfr_chunk_open(struct jfr_chunk *chunk, struct error *err);

/* Finds every constant, which pooled fields need. This is most of the work of opening a chunk, so
 * look at the event counts first. Does nothing the second time. */
MUST_CHECK bool jfr_chunk_index_constants(struct jfr_chunk *chunk, struct error *err);

/* Whether an event of the wanted types, indexed as below, may refer to a constant. */
bool jfr_chunk_needs_constants(struct jfr_chunk *chunk, const bool *wanted);

void jfr_chunk_close(struct jfr_chunk *chunk);

/* Tells the chunk that `size` more of its bytes have been read; see drop_pages. */
static inline void jfr_chunk_note_read(struct jfr_chunk *chunk, size_t size) {
    chunk->bytes_since_drop += size;
    if (UNLIKELY(chunk->bytes_since_drop > 8 * MIB) && chunk->drop_pages) {
        chunk->drop_pages(chunk->bytes);
        chunk->bytes_since_drop = 0;
    }
}

struct jfr_event {
    const struct jfr_type *type;
    struct bytes bytes;    /* All of it, from its size on, inside chunk->bytes. */
    const uint8_t *fields; /* The first field. */
};

/* Walks the events of chosen types in the order of the file, which is not the order of time. */
struct jfr_events {
    struct jfr_chunk *chunk;
    const bool *wanted;
    size_t next, end;
};

/* `wanted` is indexed by jfr_type.index and is borrowed. */
struct jfr_events jfr_events_of(struct jfr_chunk *chunk, const bool *wanted);
MUST_CHECK bool jfr_events_next(struct jfr_events *events, struct jfr_event *event);

#endif
