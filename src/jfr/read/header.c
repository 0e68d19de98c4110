#include "jfr/read/header.h"

#include "base/cursor.h"
#include "base/hash.h"
#include "jfr/read/chunk.h"
#include "jfr/read/varint.h"

#include <inttypes.h>

enum { SIZE_OFFSET = 8, FINGERPRINT_BYTES = 4096 };

bool jfr_header_parse(struct bytes file, size_t at, struct jfr_header *out, struct error *err) {
    struct cursor in = cursor_at(file, at);
    struct jfr_header header = {0};
    cursor_take(&in, JFR_MAGIC_BYTES);
    header.major = (unsigned)cursor_be(&in, 2);
    header.minor = (unsigned)cursor_be(&in, 2);
    header.size = cursor_be(&in, 8);
    cursor_be(&in, 8); /* The last checkpoint. Walking the events finds them all. */
    header.metadata_offset = cursor_be(&in, 8);
    header.start_ns = (int64_t)cursor_be(&in, 8);
    header.duration_ns = (int64_t)cursor_be(&in, 8);
    header.start_ticks = (int64_t)cursor_be(&in, 8);
    header.ticks_per_second = (int64_t)cursor_be(&in, 8);
    cursor_be(&in, 4);

    if (in.overrun)
        return error_at(err, ERR_TRUNCATED, at, "the file ends inside a JFR chunk header");
    if (!jfr_has_magic(file, at))
        return error_at(err, ERR_FORMAT, at, "no JFR chunk starts where one should");
    if (header.major != 1 && header.major != 2)
        return error_at(err, ERR_UNSUPPORTED, at, "JFR format %u.%u; ijen reads 0.9, 1.x and 2.x",
                        header.major, header.minor);
    if (header.size == 0) /* JDK 8 and 11 write the size and the clock when the chunk ends. */
        return error_at(err, ERR_TRUNCATED, at, "the recorder has not finished this chunk");
    if (header.size < JFR_HEADER_BYTES)
        return error_at(err, ERR_FORMAT, at, "a chunk claims %" PRIu64 " bytes", header.size);
    if (header.ticks_per_second <= 0 || header.start_ns < 0)
        return error_at(err, ERR_FORMAT, at, "the chunk's clock is impossible");
    if (header.duration_ns < 0 || header.duration_ns > INT64_MAX - header.start_ns)
        header.duration_ns = 0;
    *out = header;
    return true;
}

bool jfr_header_is_copy(struct bytes file, size_t at) {
    struct cursor in = cursor_at(file, at + SIZE_OFFSET);
    uint64_t chunk_size = cursor_be(&in, 8);
    uint64_t checkpoint_size = chunk_size - cursor_be(&in, 8);
    size_t end = at + JFR_HEADER_BYTES;
    if (checkpoint_size <= JFR_HEADER_BYTES || checkpoint_size > end)
        return false;
    in = cursor_at(file, end - checkpoint_size);
    if (jfr_varint(&in) != checkpoint_size)
        return false;
    return jfr_varint(&in) == JFR_CHECKPOINT_ID;
}

uint64_t jfr_fingerprint(const struct jfr_header *header, struct bytes chunk) {
    size_t start = min_u64(chunk.size, JFR_HEADER_BYTES);
    return hash_bytes((uint64_t)header->start_ns, chunk.data + start,
                      min_u64(chunk.size - start, FINGERPRINT_BYTES));
}
