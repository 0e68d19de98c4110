/* Writes chosen events of any chunks as one recording that the JDK reads. Each chunk comes out
 * finished and whole, whatever state it was in.
 *
 * For each chunk: begin, add events, then either finish it or not, and end. */
#ifndef IJEN_JFR_COPY_COPY_H
#define IJEN_JFR_COPY_COPY_H

#include "jfr/copy/metadata.h"
#include "jfr/copy/values.h"

struct jfr_copy {
    /* The caller fills these and zeroes the rest. Newer JDKs read every chunk by the clock of the
     * first, so unless jfr_clocks_agree for all of them, the copy needs a clock of its own. */
    bool changes_clock;
    int64_t origin_ns;

    /* The chunk's events so far. The caller may take them away from here, to save memory. */
    struct buffer body;
    uint64_t *ids; /* What the chunk's event types are numbered in the copy, by type index. */

    /* Private. */
    struct jfr_numbering numbering;
    struct jfr_values values;
};

bool jfr_clocks_agree(const struct jfr_header *a, const struct jfr_header *b);

/* The chunk's constants must be indexed. It is borrowed until jfr_copy_end. */
void jfr_copy_begin(struct jfr_copy *copy, const struct jfr_chunk *chunk);

/* False, adding nothing, when the event is too damaged. */
MUST_CHECK bool jfr_copy_add(struct jfr_copy *copy, const struct jfr_event *event,
                             const struct jfr_edit *edits, size_t edit_count);

struct jfr_placement {
    uint64_t position;    /* How many chunks come before it in the file. */
    uint64_t bytes_taken; /* Away from `body`. */
    int64_t start_ns, end_ns;
};

/* Completes `body` with the constants and the metadata, and gives the header that goes first. */
MUST_CHECK bool jfr_copy_finish(struct jfr_copy *copy, struct jfr_placement placement,
                                uint8_t header[JFR_HEADER_BYTES], struct error *err);

void jfr_copy_end(struct jfr_copy *copy);

/* After jfr_copy_end. */
void jfr_copy_free(struct jfr_copy *copy);

#endif
