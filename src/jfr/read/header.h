/* The fixed header of a JFR chunk. The file is untrusted and may end anywhere. */
#ifndef IJEN_JFR_READ_HEADER_H
#define IJEN_JFR_READ_HEADER_H

#include "base/error.h"

enum { JFR_HEADER_BYTES = 68, JFR_MAGIC_BYTES = 4 };

#define JFR_MAGIC "FLR" /* With its terminator. */

struct jfr_header {
    unsigned major;
    unsigned minor;
    uint64_t size; /* As claimed. The file may hold less. */
    uint64_t metadata_offset;
    int64_t start_ns; /* Since 1970; 0 when the source had no clock. */
    int64_t duration_ns;
    int64_t start_ticks;
    int64_t ticks_per_second;
};

static inline bool jfr_has_magic(struct bytes file, size_t at) {
    return file.size - at >= JFR_MAGIC_BYTES &&
           memcmp(file.data + at, JFR_MAGIC, JFR_MAGIC_BYTES) == 0;
}

/* Reads a header of format 1 or 2. On success size is at least JFR_HEADER_BYTES, and start_ns +
 * duration_ns does not overflow. */
MUST_CHECK bool jfr_header_parse(struct bytes file, size_t at, struct jfr_header *out,
                                 struct error *err);

/* At each flush, the JDK also writes the chunk's header as the last bytes of a checkpoint. True if
 * the valid header at `at` is such a copy, and so starts no chunk. */
bool jfr_header_is_copy(struct bytes file, size_t at);

/* The same for every copy of a chunk, even for a later one that has grown. */
uint64_t jfr_fingerprint(const struct jfr_header *header, struct bytes chunk);

#endif
